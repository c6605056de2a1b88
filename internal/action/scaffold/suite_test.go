package scaffold

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestTheSuiteFitsTheModel(t *testing.T) {
	const (
		openAI, google = "https://api.openai.com/v1", "https://generativelanguage.googleapis.com"
		anthropic, aws = "https://api.anthropic.com", "https://bedrock-runtime.us-east-1.amazonaws.com"
		none, little   = " [16 160 16 40 256]", " [272 416 272 296 512]"
		room           = " [1040 1184 1040 1064 1280]"
	)
	for _, c := range []struct{ url, model, want string }{
		{openAI, "gpt-5.6-luna", "least" + little},
		{openAI + "/responses", "gpt-6-sol", "least" + little},
		{openAI, "gpt-6-astra", "least" + room},
		{openAI, "gpt-6.1-sol", "least" + room},
		{openAI, "gpt-10-nebula", "least" + room},
		{openAI, "unheard-of", "least" + room},
		{openAI, "gpt-5.3-codex", "responses least" + room},
		{openAI, "gpt-5.5-pro", "responses [4112 4256 4112 4136 4352]"},
		{openAI, "gpt-5-mini", "least" + little},
		{openAI, "gpt-4o-mini", none},
		{"https://r.openai.azure.com", "my-deployment", room},
		{"https://r.services.ai.azure.com", "claude-sonnet-5", "least" + room},
		{anthropic, "claude-haiku-4-5", none},
		{aws, "global.openai.gpt-5.6-terra", "least [1040 1184 1040 1280]"},
		{google, "gemini-3.7-flash", "least" + room},
		{google, "gemini-2.5-flash", "least" + little},
		{"https://api.deepseek.com", "deepseek-v4-flash", "least" + room},
		{"https://openrouter.ai/api/v1", "openai/gpt-5.3-codex", "least" + room},
		{"http://models:11434", "gpt-oss:20b", "least" + little},
		{"http://localhost:8080/v1", "tiny", "[16 160 16 40]"},
		{"http://models:11434", "llama3.2", "[16 160 16 40]"},
	} {
		written, err := newSuite(Options{URL: c.url, Model: c.model})
		must(t, err)
		parsed, err := suite.Parse("tokenlag.toml", written.content, os.ReadFile)
		must(t, err)
		if pairs := parsed.Gate.MostPairs(); pairs != 120 {
			t.Errorf("%s gets %d pairs side by side", c.model, pairs)
		}
		if !parsed.Identity.Fingerprint {
			t.Errorf("%s at %s has no fingerprint", c.model, c.url)
		}
		var limits []int
		for _, probe := range parsed.Probes {
			limits = append(limits, probe.MaxTokens)
		}
		got := strings.Fields(fmt.Sprintln(parsed.Endpoint.Protocol, parsed.Endpoint.Reasoning, limits))
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s at %s:\n got %s\nwant %s", c.model, c.url, got, c.want)
		}
	}
}

// The budget is that of the three shapes which a suite had before it covered more kinds of traffic.
func TestTheSuiteSpendsNoMoreThanThreePlainShapes(t *testing.T) {
	const openAI = "https://api.openai.com/v1"
	for _, c := range []struct {
		url, model string
		room       int
		tools      bool
	}{
		{"http://localhost:8080/v1", "tiny", 0, false}, {openAI, "gpt-4o-mini", 0, true},
		{openAI, "gpt-5-mini", 256, true}, {openAI, "gpt-6-astra", 1024, true}, {openAI, "gpt-5.5-pro", 4096, true},
	} {
		written, err := newSuite(Options{URL: c.url, Model: c.model})
		must(t, err)
		parsed, err := suite.Parse("tokenlag.toml", written.content, os.ReadFile)
		must(t, err)
		plain := []suite.Probe{{Shape: suite.ShapeLongAnswer, MaxTokens: 256 + c.room}, {Shape: suite.ShapeLongPrompt, MaxTokens: 32 + c.room}}
		if c.tools {
			plain = append(plain, suite.Probe{Shape: suite.ShapeToolCall, MaxTokens: 1024 + c.room})
		}
		got, budget := probe.Estimate(parsed.Probes, parsed.Gate.Runs), probe.Estimate(plain, 30)
		if got.OutputTokens > budget.OutputTokens || got.InputTokens+got.OutputTokens > budget.InputTokens+budget.OutputTokens {
			t.Errorf("%s spends %+v, and the budget is %+v", c.model, got, budget)
		}
		if parsed.Gate.Runs < gate.MinRuns {
			t.Errorf("%s has %d runs, too few for a verdict", c.model, parsed.Gate.Runs)
		}
	}
}

func TestTheSuiteOfAnAppAsksItsOwnQuestionsAndSetsNothingThatIsIgnored(t *testing.T) {
	for _, name := range []string{"ai-sdk", "custom"} {
		t.Chdir(t.TempDir())
		options := Options{URL: "https://chat.example.com/api/chat", Protocol: name}
		setup, err := Write(options)
		must(t, err)
		if !setup.HasExampleQuestions() {
			t.Errorf("%s: nothing asks for the team's questions", name)
		}
		options.Questions = []string{`Where is "order" 1042?`, "And\nnow?"}
		written, err := newSuite(options)
		must(t, err)
		if ignored := regexp.MustCompile(`(?m)^(max_tokens|shape|temperature|reasoning|model) *=`).Find(written.content); ignored != nil {
			t.Errorf("%s: the suite has %s", name, ignored)
		}
		setup.Suite, err = suite.Parse("tokenlag.toml", written.content, os.ReadFile)
		must(t, err)
		if asked := setup.Suite.Probes[0].Work().Prompt(); asked != options.Questions[0] || setup.HasExampleQuestions() {
			t.Errorf("%s: the first probe asks %q", name, asked)
		}
	}
}
