package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestURLs(t *testing.T) {
	const (
		google = "https://generativelanguage.googleapis.com"
		aws    = "https://bedrock-runtime.eu-west-1.amazonaws.com"
	)
	for _, c := range []struct{ url, protocol, model, want string }{
		{" http://h:8000\n", "", "m", "openai m http://h:8000/v1/chat/completions"},
		{"HTTPS://H/v1/#docs", "", "m", "openai m https://h/v1/chat/completions"},
		{"https://h/api/v1/chat/completions/?x=1", "", "m", "openai m https://h/api/v1/chat/completions?x=1"},
		{"https://r.openai.azure.com", "responses", "m", "responses m https://r.openai.azure.com/openai/v1/responses"},
		{"https://h/openai/deployments/d?api-version=1", "", "", "openai d https://h/openai/deployments/d/chat/completions?api-version=1"},
		{"https://vm.eastus.cloudapp.azure.com", "", "m", "openai m https://vm.eastus.cloudapp.azure.com/v1/chat/completions"},
		{"https://r.services.ai.azure.com", "", "m", "openai m https://r.services.ai.azure.com/openai/v1/chat/completions"},
		{"https://r.services.ai.azure.com", "", "claude-x", "anthropic claude-x https://r.services.ai.azure.com/anthropic/v1/messages"},
		{"https://r.services.ai.azure.com", "anthropic", "m", "anthropic m https://r.services.ai.azure.com/anthropic/v1/messages"},
		{"https://r.services.ai.azure.com/anthropic/", "", "m", "anthropic m https://r.services.ai.azure.com/anthropic/v1/messages"},
		{"https://h/v1/chat/completions", "responses", "m", "responses m https://h/v1/responses"},
		{"https://h/v1/responses", "", "m", "responses m https://h/v1/responses"},
		{"https://api.anthropic.com", "", "m", "anthropic m https://api.anthropic.com/v1/messages"},
		{"https://h/anthropic", "anthropic", "m", "anthropic m https://h/anthropic/v1/messages"},
		{"https://h/v1/messages", "", "m", "anthropic m https://h/v1/messages"},
		{google, "", "models/m", "gemini models/m " + google + "/v1beta/models/m:streamGenerateContent?alt=sse"},
		{"https://h/v1/models/m:generateContent", "", "", "gemini m https://h/v1/models/m:streamGenerateContent?alt=sse"},
		{"https://h/models/old:streamGenerateContent?key=k", "", "m", "gemini m https://h/models/m:streamGenerateContent?alt=sse&key=k"},
		{google + "/v1beta/openai/", "", "m", "openai m " + google + "/v1beta/openai/chat/completions"},
		{"http://h:11434", "", "m", "ollama m http://h:11434/api/chat"},
		{"http://h:11434/v1", "", "m", "openai m http://h:11434/v1/chat/completions"},
		{"http://h/llm/v1", "ollama", "m", "ollama m http://h/llm/api/chat"},
		{"http://h/api/chat", "", "m", "ollama m http://h/api/chat"},
		{aws, "", "arn:p/m:0", "bedrock arn:p/m:0 " + aws + "/model/arn%3Ap%2Fm%3A0/converse-stream"},
		{"https://h/model/m%3A0/converse", "", "", "bedrock m:0 https://h/model/m%3A0/converse-stream"},
	} {
		api, err := New(suite.Endpoint{URL: c.url, Protocol: c.protocol, Model: c.model})
		if err != nil {
			t.Fatalf("%q: %v", c.url, err)
		}
		if got := fmt.Sprint(api.Protocol.Name, " ", api.Model, " ", api.URL); got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.url, got, c.want)
		}
	}
	for _, endpoint := range []suite.Endpoint{{URL: "http://h/api/chat/", Body: plainBody}, {URL: "http://h/invocations", ExactURL: true}} {
		if got := newAPI(t, endpoint).URL.String(); got != endpoint.URL {
			t.Errorf("%s became %s", endpoint.URL, got)
		}
	}
}

func TestBadURLsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, address := range []string{"", "secret:8000", "ftp://secret", "http://", "http://u:secret@h:99999", "http://secret h/"} {
		_, err := New(suite.Endpoint{URL: address, Model: "m"})
		if text := fmt.Sprint(err); !strings.Contains(text, "URL") || strings.Contains(text, "secret") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func TestKeyHeaders(t *testing.T) {
	for _, c := range []struct{ url, protocol, key, header, want string }{
		{"", "openai", "k", "Authorization", "Bearer k"},
		{"https://r.openai.azure.com", "openai", "k", "Api-Key", "k"},
		{"https://r.openai.azure.com", "responses", "eyJk", "Authorization", "Bearer eyJk"},
		{"https://r.cognitiveservices.azure.us", "openai", "k", "Api-Key", "k"},
		{"https://vm.eastus.cloudapp.azure.com", "openai", "k", "Authorization", "Bearer k"},
		{"https://e.eastus.inference.ml.azure.com", "openai", "k", "Authorization", "Bearer k"},
		{"https://r.services.ai.azure.com/anthropic", "", "k", "X-Api-Key", "k"},
		{"https://r.services.ai.azure.com/anthropic", "", "eyJk", "Authorization", "Bearer eyJk"},
		{"", "anthropic", "k", "X-Api-Key", "k"},
		{"", "anthropic", "", "Anthropic-Version", "2023-06-01"},
		{"", "gemini", "k", "X-Goog-Api-Key", "k"},
		{"", "gemini", "ya29.k", "Authorization", "Bearer ya29.k"},
		{"", "bedrock", "k", "Authorization", "Bearer k"},
		{"", "ollama", "", "Authorization", ""},
	} {
		if got := newAPI(t, suite.Endpoint{URL: c.url, Protocol: c.protocol}).Header(c.key).Get(c.header); got != c.want {
			t.Errorf("%s: %s is %q, want %q", c.protocol, c.header, got, c.want)
		}
	}
}

func checkBody(t *testing.T, endpoint suite.Endpoint, probe suite.Probe, want string) {
	t.Helper()
	api := newAPI(t, endpoint)
	body, err := api.Body(probe.Work(), User{CachePrefix: "7 "}, api.Dialect(endpoint))
	if err != nil {
		t.Fatal(err)
	}
	var got, wanted any
	if err := errors.Join(json.Unmarshal(body, &got), json.Unmarshal([]byte(want), &wanted)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("%s: %s", api.Protocol.Name, diff)
	}
}

func TestBodies(t *testing.T) {
	probe := suite.Probe{
		Messages:  []suite.Message{{Role: "system", Content: "S"}, {Role: "user", Content: "U"}, {Role: "assistant", Content: "A"}},
		Tools:     []object{{"name": "f", "description": "D", "parameters": `{"type": "object"}`}},
		MaxTokens: 9, ToolChoice: "required",
	}
	const (
		turns  = `{"role":"user","content":"U"},{"role":"assistant","content":"A"}`
		chat   = `"model":"asked","stream":true,"messages":[{"role":"system","content":"7 S"},` + turns + `]`
		tool   = `"name":"f","description":"7 D"`
		schema = `{"type":"object"}`
		tools  = `"tools":[{"type":"function","function":{` + tool + `,"parameters":` + schema + `}}]`
	)
	for protocol, want := range map[string]string{
		"openai": `{` + chat + `,` + tools + `,"tool_choice":"required","max_tokens":9,"temperature":0,"stream_options":{"include_usage":true}}`,
		"ollama": `{` + chat + `,` + tools + `,"options":{"num_predict":9,"temperature":0}}`,
		"responses": `{"model":"asked","stream":true,"store":false,"instructions":"7 S","max_output_tokens":9,
			"input":[{"role":"user","content":"U"},{"type":"message","role":"assistant","content":"A"}],
			"temperature":0,"tool_choice":"required","tools":[{"type":"function","strict":false,` + tool + `,"parameters":` + schema + `}]}`,
		"anthropic": `{"model":"asked","stream":true,"system":"7 S","messages":[` + turns + `],"max_tokens":9,"temperature":0,
			"tool_choice":{"type":"any"},"tools":[{` + tool + `,"input_schema":` + schema + `}]}`,
		"gemini": `{"systemInstruction":{"parts":[{"text":"7 S"}]},"generationConfig":{"maxOutputTokens":9,"temperature":0},
			"contents":[{"role":"user","parts":[{"text":"U"}]},{"role":"model","parts":[{"text":"A"}]}],
			"toolConfig":{"functionCallingConfig":{"mode":"ANY"}},
			"tools":[{"functionDeclarations":[{` + tool + `,"parametersJsonSchema":` + schema + `}]}]}`,
		"bedrock": `{"system":[{"text":"7 S"}],"inferenceConfig":{"maxTokens":9,"temperature":0},
			"messages":[{"role":"user","content":[{"text":"U"}]},{"role":"assistant","content":[{"text":"A"}]}],
			"toolConfig":{"toolChoice":{"any":{}},"tools":[{"toolSpec":{` + tool + `,"inputSchema":{"json":` + schema + `}}}]}}`,
	} {
		checkBody(t, suite.Endpoint{Protocol: protocol}, probe, want)
	}
}

func TestReuseAsksForCachingWhereItMustBeAskedFor(t *testing.T) {
	probe := suite.Probe{Prompt: "U", Cache: suite.CacheReuse}
	checkBody(t, suite.Endpoint{Protocol: "anthropic"}, probe, `{"model":"asked","stream":true,"max_tokens":128,"temperature":0,
		"messages":[{"role":"user","content":[{"type":"text","text":"7 U","cache_control":{"type":"ephemeral"}}]}]}`)
	for model, marker := range map[string]string{"eu.amazon.nova-lite-v1:0": `,{"cachePoint":{"type":"default"}}`, "other": ""} {
		checkBody(t, suite.Endpoint{Protocol: "bedrock", Model: model}, probe, `{"inferenceConfig":{"maxTokens":128,"temperature":0},
			"messages":[{"role":"user","content":[{"text":"7 U"}`+marker+`]}]}`)
	}
}

func TestExtraBodyIsMergedTableByTable(t *testing.T) {
	endpoint := suite.Endpoint{Protocol: "ollama", ExtraBody: object{"think": true, "options": object{"seed": 1, "top_k": 1}}}
	probe := suite.Probe{Prompt: "U", ExtraBody: object{"options": object{"seed": 2}}}
	checkBody(t, endpoint, probe, `{"model":"asked","stream":true,"messages":[{"role":"user","content":"7 U"}],"think":true,
		"options":{"num_predict":128,"temperature":0,"seed":2,"top_k":1}}`)
	if seed := endpoint.ExtraBody["options"].(object)["seed"]; seed != 1 {
		t.Errorf("the endpoint's own seed became %v", seed)
	}
}

func TestDialects(t *testing.T) {
	const usage = `,"stream_options":{"include_usage":true}`
	for fields, endpoint := range map[string]suite.Endpoint{
		`"max_completion_tokens":128,"temperature":0` + usage: {URL: "https://api.openai.com", Model: "gpt-4o"},
		`"max_completion_tokens":128` + usage:                 {URL: "https://r.openai.azure.com", Model: "gpt-5-nano"},
		`"max_tokens":128,"temperature":0` + usage:            {URL: "http://h:11434/v1", Model: "gpt-5-lookalike"},
		`"max_tokens":128,"temperature":0`:                    {URL: "https://api.mistral.ai", Model: "m"},
		`"max_completion_tokens":128`: {
			Model: "m", TokenLimitField: "max_completion_tokens", StreamOptions: new(false), SendTemperature: new(false),
		},
	} {
		checkBody(t, endpoint, suite.Probe{Prompt: "U"},
			`{"model":"`+endpoint.Model+`","stream":true,"messages":[{"role":"user","content":"7 U"}],`+fields+`}`)
	}
}

func TestDialectAdaptsOnlyToARefusedField(t *testing.T) {
	work := suite.Probe{Prompt: "U", Cache: suite.CacheReuse}.Work()
	for _, c := range []struct {
		endpoint      suite.Endpoint
		message, want string
	}{
		{suite.Endpoint{}, "Unsupported parameter: max_tokens. Send max_completion_tokens.", `token_limit_field = "max_completion_tokens"`},
		{suite.Endpoint{}, "stream_options: Extra inputs are not permitted", "stream_options = false"},
		{suite.Endpoint{Protocol: "anthropic"}, "temperature is deprecated here", "send_temperature = false"},
		{suite.Endpoint{Protocol: "anthropic"}, "this model does not support caching", "cache_marker = false"},
		{suite.Endpoint{Protocol: "bedrock"}, "This model doesn't support the temperature field.", "send_temperature = false"},
		{suite.Endpoint{Protocol: "gemini"}, "Temperature must be 1", "send_temperature = false"},
		{suite.Endpoint{}, "Please send max_completion_tokens", `token_limit_field = "max_completion_tokens"`},
		{suite.Endpoint{}, "Set reasoning_effort to 'none'", ""},
		{suite.Endpoint{}, "max_tokens or max_completion_tokens is too large", ""},
		{suite.Endpoint{}, "a max_tokens above 64 is not allowed", ""},
		{suite.Endpoint{TokenLimitField: "max_tokens"}, "Unsupported parameter: max_tokens", ""},
		{suite.Endpoint{SendTemperature: new(true)}, "Unsupported value: temperature", ""},
	} {
		adapted, settings := newAPI(t, c.endpoint).Dialect(c.endpoint).Adapt(c.message, work)
		if got := strings.Join(settings, ""); got != c.want {
			t.Errorf("%q: got %q, want %q", c.message, got, c.want)
		}
		if _, again := adapted.Adapt(c.message, work); len(again) > 0 {
			t.Errorf("%q: adapted again, with %v", c.message, again)
		}
	}
}

func TestEveryProtocolInTheTableCanBeSpoken(t *testing.T) {
	for _, name := range protocol.Names() {
		if codecs[name] == nil && name != protocol.Custom {
			t.Errorf("no file of this package adds a codec for %s", name)
		}
	}
}
