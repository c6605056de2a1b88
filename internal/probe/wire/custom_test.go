package wire

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestCustomStreams(t *testing.T) {
	const eventStream = "text/event-stream; charset=utf-8"
	for _, c := range []struct {
		name        string
		endpoint    suite.Endpoint
		contentType string
		parts       []string
		want        string
	}{
		{"paths", suite.Endpoint{ContentPath: "$.parts[0].text", ModelPath: "meta.model", EndMarker: "[END]", OutputTokensPath: "used"}, eventStream,
			sse(`{"sources":["a"],"meta":{"model":"m"}}`, `{"parts":[{"text":""}]}`, `{"parts":[{"text":"a"}]}`, `{"used":9}`, `[END]`),
			"[2ms] end 4ms m 9"},
		{"named events", suite.Endpoint{ContentEvent: "token", EndMarker: "end"}, eventStream,
			[]string{"event: status\ndata: searching\n\n", "event: token\ndata: 42\n\n", "event: token\ndata:  \n\n", "event: end\n\n"},
			"[1ms 2ms] end 3ms"},
		{"unnamed events", suite.Endpoint{ContentEvent: "message"}, eventStream,
			[]string{"event: sources\ndata: []\n\n", "data: a\n\n"}, "[1ms] end 2ms"},
		{"typed JSON", suite.Endpoint{ContentPath: "text", ContentEvent: "token", EndMarker: "done"}, "application/x-ndjson",
			ndjson(`{"type":"status","text":"searching"}`, `{"type":"token","text":"a"}`, `{"type":"done","text":"a"}`), "[1ms] end 2ms"},
		{"bare data", suite.Endpoint{}, eventStream, sse(`""`, `Hello`, `[DONE]`), "[1ms] end 2ms"},
		{"an end flag", suite.Endpoint{ContentPath: "t", EndPath: "done"}, "",
			ndjson(`{"t":"a","done":false}`, `{"t":"b","done":true}`, `{"t":"c"}`), "[0s 1ms] end 1ms"},
		{"an end value", suite.Endpoint{ContentPath: "t", EndPath: "state", EndMarker: "over"}, "",
			ndjson(`{"t":"a","state":"on"}`, `{"state":"over"}`), "[0s] end 1ms"},
		{"the format beats the header", suite.Endpoint{Format: "sse", ContentPath: "t"}, "text/plain", sse(`{"t":"a"}`), "[0s] end 1ms"},
		{"no end marker came", suite.Endpoint{ContentPath: "t", EndMarker: "[END]"}, eventStream, sse(`{"t":"a"}`), "truncated"},
		{"an error field", suite.Endpoint{ContentPath: "t", ErrorPath: "fault"}, eventStream, sse(`{"t":"a"}`, `{"fault":"boom"}`), "stream"},
		{"an error event", suite.Endpoint{}, eventStream, []string{"data: a\n\n", "event: error\ndata: boom\n\n"}, "stream"},
		{"a malformed event", suite.Endpoint{ContentPath: "t"}, eventStream, sse(`{"t":"a"}`, `{"t":`), "stream"},
		{"objects and no path", suite.Endpoint{}, eventStream, sse(`{"sources":[1]}`), "stream"},
		{"text", suite.Endpoint{}, "text/plain", []string{"", "One ", "\xe2\x82", "\xac", `{"error":1}`}, "[1ms 3ms 4ms] end 5ms"},
		{"text and a split marker", suite.Endpoint{EndMarker: "<end>"}, "text/html", []string{"a <e", "m>", "<e", "nd>", "b"}, "[0s 1ms] end 3ms"},
		{"a web page", suite.Endpoint{}, "text/html", []string{"<!doctype html><p>Sign in"}, "stream"},
		{"nothing", suite.Endpoint{}, "text/plain", nil, "[] end 0s"},
	} {
		c.endpoint.Body = plainBody
		answer := decodeParts(newAPI(t, c.endpoint), c.contentType, c.parts)
		got := strings.TrimSuffix(fmt.Sprint(answer.Arrivals, " end ", answer.End, " ", answer.Model, " ", answer.OutputTokens.Value), "  0")
		if answer.Failure != nil {
			got = string(answer.Failure.Kind)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestCustomBody(t *testing.T) {
	work := suite.Probe{Prompt: "Say \"{{model}}\"\n<b>", System: "Be brief.", MaxTokens: 9}.Work()
	const prompt = `Say \"{{model}}\"\n<b>`
	for template, want := range map[string]string{
		`{"q": "{{prompt}}", "id": 12345678901234567890}`:         `{"id":12345678901234567890,"q":"` + prompt + `"}`,
		`{"q": {{ prompt }}, "n": {"max":{{max_tokens}}}}`:        `{"n":{"max":9},"q":"` + prompt + `"}`,
		`{"q": "\"{{cache_prefix}}{{prompt}}", "m": "{{model}}"}`: `{"m":"asked","q":"\"7 ` + prompt + `"}`,
		`{"m": {{messages}}, "n": "{{max_tokens}}"}`: `{"m":[{"content":"Be brief.","role":"system"},` +
			`{"content":"` + prompt + `","role":"user"}],"n":"9"}`,
	} {
		api := newAPI(t, suite.Endpoint{Body: template})
		got, err := api.Body(work, User{CachePrefix: "7 "}, Dialect{})
		if err != nil || string(got) != want {
			t.Errorf("%s:\n got %s, %v\nwant %s", template, got, err, want)
		}
		if api.SendsCachePrefix() != strings.Contains(template, "cache_prefix") {
			t.Errorf("%s: wrong about the cache prefix", template)
		}
	}
}

func TestCustomBodyIsChecked(t *testing.T) {
	for template, want := range map[string]string{
		`{"q": "{{.Prompt}}"}`:                    "unknown placeholder {{.Prompt}}; use {{cache_prefix}}, ",
		`{"q": "{{prompt}}",}`:                    "not a JSON object",
		`{"q": "{{prompt}}"} x`:                   "not a JSON object",
		`q={{prompt}}`:                            "not a JSON object",
		`["{{prompt}}"]`:                          "not a JSON object",
		`{"q": "$prompt"}`:                        "add {{prompt}}",
		`{"q": "\{{prompt}}"}`:                    "not a JSON object",
		`{"q": [{{messages}}], "m": "{{model}}"}`: "no model",
	} {
		_, err := New(suite.Endpoint{URL: "http://endpoint.test", Body: template})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", template, err, want)
		}
	}
}

func TestWorkThatCannotBeSentIsRefused(t *testing.T) {
	custom, ollama := suite.Endpoint{Body: plainBody}, suite.Endpoint{Protocol: "ollama"}
	for _, c := range []struct {
		endpoint suite.Endpoint
		probe    suite.Probe
		want     string
	}{
		{custom, suite.Probe{Shape: suite.ShapeToolCall}, "{{tools}}"},
		{custom, suite.Probe{System: "Be brief."}, "{{system}}"},
		{custom, suite.Probe{Cache: suite.CacheCold}, "cold"},
		{ollama, suite.Probe{ToolChoice: "required"}, "tool_choice"},
		{ollama, suite.Probe{Cache: suite.CacheCold}, ""},
	} {
		if err := newAPI(t, c.endpoint).Check(c.probe.Work()); !strings.Contains(fmt.Sprint(err), cmp.Or(c.want, "<nil>")) {
			t.Errorf("%+v: got %v, want %q", c.probe, err, c.want)
		}
	}
}

func TestAValueThatSpoilsTheTemplateIsRefused(t *testing.T) {
	api := newAPI(t, suite.Endpoint{Body: `{"q": "{{prompt}}", "t": {{temperature}}.0}`, ExtraBody: object{"a": 1}})
	_, err := api.Body(suite.Probe{Prompt: "Why?", Temperature: 0.7}.Work(), User{}, Dialect{})
	testkit.WantError(t, err, "body in [endpoint] is not JSON with this probe's values")
}
