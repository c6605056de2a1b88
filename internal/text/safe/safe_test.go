package safe

import (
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
