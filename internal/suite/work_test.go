package suite

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func parseRequestKeys(text string) (Suite, error) {
	files := map[string]string{"prompt.txt": "One\r\nTwo", "blank.txt": "\n"}
	return Parse("tokenlag.toml", []byte(text), func(name string) ([]byte, error) {
		if content, found := files[name]; found {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	})
}

func workOf(t *testing.T, keys string) Work {
	t.Helper()
	parsed, err := parseRequestKeys("[[probe]]\nname = 'p'\n" + keys)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Probes[0].Work()
}

// Committed baselines hold these hashes. If one changes, every user has to record again.
func TestHashesNeverChange(t *testing.T) {
	everything := `system = "S"
messages = [{role = "user", content = "U"}, {role = "assistant", content = "A"}]
tools = [{name = "f", description = "D", parameters = {type = "object"}}]
tool_choice = "required"
temperature = 0.5
extra_body = {seed = 1}
cache = "reuse"`
	for _, c := range []struct {
		work Work
		want string
	}{
		{DefaultProbe().Work(), "519a02a9ef2e 25f61a7e3d0a"},
		{workOf(t, `shape = "long-answer"`), "ceebf1363a1b 1823e68be41e"},
		{workOf(t, `shape = "long-prompt"`), "667754cdcede 48ec0681ec9b"},
		{workOf(t, `shape = "tool-call"`), "7e7e833882a0 236960505299"},
		{workOf(t, `prompt_tokens = 100`), "1bfb6c92d39b c38500437396"},
		{workOf(t, `prompt = "abc"`), "ba7816bf8f01 bc2af0e05ad0"},
		{workOf(t, everything), "5895496e5e5d 66fd21457f68"},
	} {
		if got := c.work.PromptSHA() + " " + c.work.RequestSHA(); got != c.want {
			t.Errorf("%.40q: got %s, want %s", c.work.Prompt(), got, c.want)
		}
	}
}

func TestRequestSHACoversOnlyWhatIsAsked(t *testing.T) {
	const base = "prompt = 'U'\n"
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{base, base + "weight = 3\nlabels = {a = 'b'}", true},
		{base, base + "max_tokens = 128\ncache = 'bust'\ntemperature = 0\ntool_choice = 'auto'\nextra_body = {}", true},
		{base + "system = 'S'", "messages = [{role = 'system', content = 'S'}, {role = 'user', content = 'U'}]", true},
		{`prompt = "One\nTwo"`, "prompt_file = 'prompt.txt'", true},
		{base + "tools = [{name = 'f', parameters = {type = 'object', maxProperties = 2}}]",
			base + `tools = [{type = 'function', function = {name = 'f', parameters = '{"type": "object", "maxProperties": 2}'}}]`, true},
		{base, "prompt = 'V'", false},
		{base, base + "max_tokens = 129", false},
		{base, base + "system = 'S'", false},
		{base, base + "cache = 'reuse'", false},
		{base, base + "temperature = 1", false},
		{base, base + "tools = [{name = 'f'}]", false},
		{base, base + "extra_body = {reasoning_effort = 'high'}", false},
	} {
		if same := workOf(t, c.a).RequestSHA() == workOf(t, c.b).RequestSHA(); same != c.same {
			t.Errorf("%q and %q: same is %v", c.a, c.b, same)
		}
	}
}

func TestGeneratedPromptHasAboutItsSize(t *testing.T) {
	for _, size := range []int{100, 2000, 100_000} {
		work := workOf(t, fmt.Sprintf("prompt = 'Who hid it?'\nprompt_tokens = %d", size))
		prompt := work.Prompt()
		wordsAndStops := len(strings.Fields(prompt)) + strings.Count(prompt, ".")
		for _, got := range []int{wordsAndStops, work.InputTokens()} {
			if got < size*85/100 || got > size*115/100 || !strings.HasSuffix(prompt, "\n\nWho hid it?") {
				t.Errorf("asked for %d tokens and got %d", size, got)
			}
		}
	}
}

func TestShapeGivesDefaultsThatKeysOverride(t *testing.T) {
	parsed, err := parseRequestKeys("[[probe]]\nshape = 'long-prompt'\n[[probe]]\nshape = 'tool-call'\nmax_tokens = 9")
	if err != nil {
		t.Fatal(err)
	}
	long, call := parsed.Probes[0], parsed.Probes[1]
	if long.Name != "long-prompt" || long.MaxTokens != 32 || call.MaxTokens != 9 || len(call.Work().Tools) != 1 {
		t.Errorf("got %+v and %+v", long, call)
	}
}

func TestBadEndpointAndProbeKeys(t *testing.T) {
	const probe = "[[probe]]\nname = 'p'\nprompt = 'U'\n"
	for text, want := range map[string]string{
		"[endpoint]\nprotocol = 'grpc'":                                        "not one of openai",
		"[endpoint]\ntimeout = '0s'":                                           "timeout",
		"[endpoint]\napi_key_env = 'sk-private'":                               "never the key itself",
		"[endpoint]\napi_key_env = 'gsk_abcdefghij0123456789'":                 "never the key itself",
		"[endpoint]\nconnections = 'new'":                                      "kept, fresh",
		"[endpoint]\nheaders = {'a b' = 'c'}":                                  "not a header name",
		"[endpoint]\nextra_body = {stream = false}":                            `may not set "stream"`,
		"[endpoint]\nca_file = 'absent.pem'":                                   "ca_file",
		"[endpoint]\nprotocol = 'custom'":                                      "needs a body template",
		"[endpoint]\ncontent_path = 'text'":                                    `only to protocol = "custom"`,
		"[endpoint]\nbody='{}'\nformat='text'\nmodel_path='m'":                 "has no events",
		"[[probe]]\nprompt = 'U'":                                              "every probe needs one",
		"[[probe]]\nname = 'p'":                                                "nothing to ask",
		"[[probe]]\nshape = 'round'":                                           "conversation, long-answer, long-prompt",
		"[[probe]]\nname = 'p'\nprompt_file = 'blank.txt'":                     "is empty",
		"[[probe]]\nname = 'p'\nmessages = [{role = 'tool', content = 'U'}]":   "system, user or assistant",
		"[[probe]]\nname = 'p'\nmessages = [{role = 'system', content = 'U'}]": "add a user message",
		probe + "messages = [{role = 'user', content = 'U'}]":                  "cannot be combined",
		probe + "prompt_file = 'prompt.txt'":                                   "not both",
		probe + "max_tokens = 0":                                               "max_tokens",
		probe + "prompt_tokens = -1":                                           "prompt_tokens",
		probe + "temperature = nan":                                            "temperature",
		probe + "weight = 0":                                                   "weight",
		probe + "cache = 'warm'":                                               "bust, reuse, cold",
		probe + "tool_choice = 'required'":                                     "needs tools",
		probe + "tools = [{description = 'D'}]":                                "tool 1 needs a name",
		probe + "tools = [{name = 'f', params = {}}]":                          `unknown key "params"`,
		probe + "tools = [{name = 'f', parameters = '{'}]":                     "not JSON",
		probe + "extra_body = {x = inf}":                                       "extra_body",
	} {
		_, err := parseRequestKeys(text)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.Contains(got, "tokenlag.toml") || strings.Contains(got, "sk-private") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
