package scaffold

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestTheSuiteFitsTheModel(t *testing.T) {
	const (
		openAI, google = "https://api.openai.com/v1", "https://generativelanguage.googleapis.com"
		anthropic, aws = "https://api.anthropic.com", "https://bedrock-runtime.us-east-1.amazonaws.com"
		none, little   = " [256 32 1024]", " [512 288 1280]"
		room           = " [1280 1056 2048]"
	)
	for _, c := range []struct{ url, model, want string }{
		{openAI, "gpt-5.6-luna", `{"reasoning_effort":"none"}` + little},
		{openAI + "/responses", "gpt-6-sol", `{"reasoning":{"effort":"none"}}` + little},
		{openAI, "gpt-6-astra", `{"reasoning_effort":"low"} [1280 1056]`},
		{openAI, "gpt-5-mini", `{"reasoning_effort":"minimal"}` + little},
		{openAI, "gpt-4o-mini", "null" + none},
		{"https://r.openai.azure.com", "my-deployment", "null" + room},
		{"https://r.services.ai.azure.com", "claude-sonnet-5", `{"thinking":{"type":"disabled"}}` + room},
		{anthropic, "claude-opus-5-5", `{"output_config":{"effort":"low"}}` + room},
		{anthropic, "claude-haiku-4-5", "null" + none},
		{aws, "global.anthropic.claude-opus-5", `{"additionalModelRequestFields":{"thinking":{"type":"disabled"}}}` + room},
		{google, "gemini-3.7-flash", `{"generationConfig":{"thinkingConfig":{"thinkingLevel":"low"}}}` + room},
		{google, "gemini-2.5-flash", `{"generationConfig":{"thinkingConfig":{"thinkingBudget":0}}}` + little},
		{"https://openrouter.ai/api/v1", "google/gemini-3.7-flash", `{"reasoning_effort":"low"}` + room},
		{"https://api.groq.com/openai/v1", "openai/gpt-oss-20b", `{"reasoning_effort":"low"}` + little},
		{"http://localhost:4000/v1", "gpt-5.6-luna", `{"reasoning_effort":"none"}` + little},
		{"http://localhost:8080/v1", "tiny", "null [256 32]"},
		{"http://models:11434", "llama3.2", "null [256 32]"},
	} {
		written, err := newSuite(Options{URL: c.url, Model: c.model})
		must(t, err)
		parsed, err := suite.Parse("tokenlag.toml", written.content, os.ReadFile)
		must(t, err)
		if !parsed.Identity.Fingerprint {
			t.Errorf("%s at %s has no fingerprint", c.model, c.url)
		}
		extra, err := json.Marshal(parsed.Endpoint.ExtraBody)
		must(t, err)
		var limits []int
		for _, probe := range parsed.Probes {
			limits = append(limits, probe.MaxTokens)
		}
		if got := fmt.Sprint(string(extra), " ", limits); got != c.want {
			t.Errorf("%s at %s:\n got %s\nwant %s", c.model, c.url, got, c.want)
		}
	}
}
