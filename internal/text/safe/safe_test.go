package safe

import (
	"net/url"
	"strings"
	"testing"
)

func TestLineLeavesNothingForATerminalOrARunnerToActOn(t *testing.T) {
	for text, want := range map[string]string{
		"gpt-4o (é, 模型)":       "gpt-4o (é, 模型)",
		"a\r\n::error::b":      "a  ::error::b",
		"  ::add-mask::x":      "  : :add-mask::x",
		":::error::x":          ": ::error::x",
		"x ###[error]y":        "x ### [error]y",
		"\x1b[31mred\u009b":    "\ufffd[31mred\ufffd",
		"left\u202eright\xff.": "left\ufffdright\ufffd.",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLinesDefusesEachLine(t *testing.T) {
	if got, want := Lines("a\n::error::b"), "a\n: :error::b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCodeIsOneBoundedSpan(t *testing.T) {
	for name, want := range map[string]string{
		"a`b":                    "`a'b`",
		" ":                      "(none)",
		strings.Repeat("é", 500): "`" + strings.Repeat("é", maxNameLength) + "…`",
	} {
		if got := Code(name); got != want {
			t.Errorf("Code(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestAKeyAnywhereInAURLIsMasked(t *testing.T) {
	secrets := []string{"Plain+Secret/Word=", "HostSecret", "sk-1234", "ollama"}
	for address, want := range map[string]string{
		"https://u:p@h/v1?key=x#y":                           "https://h/v1",
		"https://h/Plain%2BSecret%2FWord%3D/v1":              "https://h/[removed]/v1",
		"https://hostsecret.example.com/v1":                  "https://[removed].example.com/v1",
		"https://h/sk-1234/v1":                               "https://h/[removed]/v1",
		"https://h/key=sk-proj-abcdefghijklmnop/v1":          "https://h/key=[removed]/v1",
		"https://h/t/0123456789abcdef0123456789abcdef/v1":    "https://h/t/[removed]/v1",
		"http://ollama:11434/api/chat":                       "http://ollama:11434/api/chat",
		"https://h/model/us.claude-4-5-20251001-v1%3A0/task": "https://h/model/us.claude-4-5-20251001-v1%3A0/task",
	} {
		parsed, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		if got := URL(parsed, secrets...); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
		// A long ID in a path is masked in case, but it is no reason to refuse a URL.
		if sure := address != want && !strings.Contains(address, "/t/"); HoldsKey(parsed, secrets...) != sure {
			t.Errorf("%s: HoldsKey is not %v", address, sure)
		}
	}
}
