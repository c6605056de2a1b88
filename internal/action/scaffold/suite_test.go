package scaffold

import (
	"fmt"
	"os"
	"slices"
	"strings"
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
		{openAI, "gpt-5.6-luna", "least" + little},
		{openAI + "/responses", "gpt-6-sol", "least" + little},
		{openAI, "gpt-6-astra", "least" + room},
		{openAI, "gpt-6.1-sol", "least" + room},
		{openAI, "gpt-10-nebula", "least" + room},
		{openAI, "unheard-of", "least" + room},
		{openAI, "gpt-5.3-codex", "responses least" + room},
		{openAI, "gpt-5.5-pro", "responses [4352 4128 5120]"},
		{openAI, "gpt-5-mini", "least" + little},
		{openAI, "gpt-4o-mini", none},
		{"https://r.openai.azure.com", "my-deployment", room},
		{"https://r.services.ai.azure.com", "claude-sonnet-5", "least" + room},
		{anthropic, "claude-haiku-4-5", none},
		{aws, "global.openai.gpt-5.6-terra", "least" + room},
		{google, "gemini-3.7-flash", "least" + room},
		{google, "gemini-2.5-flash", "least" + little},
		{"https://api.deepseek.com", "deepseek-v4-flash", "least" + room},
		{"https://openrouter.ai/api/v1", "openai/gpt-5.3-codex", "least" + room},
		{"http://models:11434", "gpt-oss:20b", "least" + little},
		{"http://localhost:8080/v1", "tiny", "[256 32]"},
		{"http://models:11434", "llama3.2", "[256 32]"},
	} {
		written, err := newSuite(Options{URL: c.url, Model: c.model})
		must(t, err)
		parsed, err := suite.Parse("tokenlag.toml", written.content, os.ReadFile)
		must(t, err)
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
