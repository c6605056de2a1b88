package wire

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// effortsTried lists the values at a path of the request, as a server refuses one after the other with a message.
func effortsTried(t *testing.T, endpoint suite.Endpoint, path, message string) (tried []string) {
	t.Helper()
	endpoint.Reasoning = suite.ReasoningLeast
	api, work := newAPI(t, endpoint), suite.Probe{Prompt: "U"}.Work()
	for dialect := api.Dialect(endpoint); len(tried) < 10; {
		body, err := api.Body(work, User{}, dialect)
		testkit.Must(t, err)
		tried = append(tried, gjson.GetBytes(body, path).Raw)
		var settings []string
		if dialect, settings = dialect.Adapt(message, work); len(settings) == 0 {
			break
		}
	}
	return tried
}

func TestEachProtocolTriesItsEffortsFromTheGuessUp(t *testing.T) {
	const (
		aws, google = "additionalModelRequestFields", "generationConfig.thinkingConfig"
		claude      = "[thinking.type,output_config.effort]"
	)
	for _, c := range []struct{ protocol, model, path, want string }{
		{"openai", "gpt-5.6-luna", "reasoning_effort", `"none" "minimal" "low" `},
		{"openai", "gpt-5-mini", "reasoning_effort", `"minimal" "low" `},
		{"openai", "gpt-6.2-sol", "reasoning_effort", `"low" `},
		{"openai", "anthropic/claude-sonnet-5", "reasoning_effort", `"low" `},
		{"openai", "gpt-4o", "reasoning_effort", ``},
		{"responses", "unheard-of", "reasoning.effort", `"none" "minimal" "low" `},
		{"anthropic", "claude-sonnet-5", claude, `["disabled"] ["low"] []`},
		{"anthropic", "claude-opus-5-5", claude, `["low"] []`},
		{"anthropic", "claude-ballad-1", claude, `["low"] []`},
		{"anthropic", "claude-haiku-4-5", claude, `[]`},
		{"gemini", "gemini-2.5-flash", google, `{"thinkingBudget":0} {"thinkingBudget":128} `},
		{"gemini", "gemini-2.5-pro", google, `{"thinkingBudget":128} `},
		{"gemini", "gemini-4-flash", google, `{"thinkingLevel":"low"} `},
		{"ollama", "qwen3", "think", `false "low" `},
		{"ollama", "gpt-oss:20b", "think", `"low" `},
		{"bedrock", "global.openai.gpt-5.6-terra", aws + ".reasoning.effort", `"none" "minimal" "low" `},
		{"bedrock", "openai.gpt-oss-120b-1:0", aws, `{"reasoning_effort":"low"} `},
		{"bedrock", "us.anthropic.claude-opus-5", aws + "." + claude, `["disabled"] ["low"] []`},
		{"ai-sdk", "gpt-6-sol", "reasoning_effort", ``},
	} {
		tried := effortsTried(t, suite.Endpoint{Protocol: c.protocol, Model: c.model}, c.path, "That much thinking is refused.")
		if got := strings.Join(tried, " "); got != c.want {
			t.Errorf("%s on %s: got %s, want %s", c.model, c.protocol, got, c.want)
		}
	}
	deepSeek := suite.Endpoint{URL: "https://api.deepseek.com", Model: "deepseek-v4-flash"}
	if got := effortsTried(t, deepSeek, "thinking.type", ""); !slices.Equal(got, []string{`"disabled"`}) {
		t.Errorf("DeepSeek is asked for %v", got)
	}
	if got := effortsTried(t, suite.Endpoint{}, "reasoning_effort", "The effort can only be 'high'."); got[1] != `"high"` {
		t.Errorf("a model of one effort is asked for %v", got)
	}
}

func TestAnEffortInAnySpellingIsTheUsers(t *testing.T) {
	for want, extras := range map[string][]object{
		"": {
			{"reasoning": object{"effort": "high"}}, {"reasoning": object{"max_tokens": 500}}, {"thinking": object{"type": "enabled"}},
			{"chat_template_kwargs": object{"enable_thinking": true}}, {"think": true}, {"output_config": object{"effort": "max"}},
			{"google": object{"thinking_config": object{"thinking_level": "high"}}},
		},
		`"none"`: {{"seed": 1}, {"reasoning_format": "parsed"}, {"reasoning": object{"summary": "auto"}}},
	} {
		for _, extra := range extras {
			if got := effortsTried(t, suite.Endpoint{ExtraBody: extra}, "reasoning_effort", ""); got[0] != want {
				t.Errorf("beside %v, the effort is %s", extra, got[0])
			}
		}
	}
}

func TestOnlyARefusalOfTheRouteLeadsToResponses(t *testing.T) {
	for _, message := range []string{
		"invalid url (post /v1/chat/completions)", "tool responses must follow their calls", "the model was not found",
		"route /v1/chat/completions not found", "/chat/completions: invalid model name passed in",
	} {
		if WantsResponses(message) {
			t.Errorf("%q does", message)
		}
	}
}

func TestARefusalThatOnlyListsTheEffortsIsUnderstood(t *testing.T) {
	got := effortsTried(t, suite.Endpoint{}, "reasoning_effort", "Invalid value: none. Supported values are: low, medium, high.")
	if len(got) < 2 || got[1] != `"low"` {
		t.Errorf("the model is asked for %v", got)
	}
}
