package wire

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestAISDKStreams(t *testing.T) {
	const (
		start, step, stepEnd = `{"type":"start"}`, `{"type":"start-step"}`, `{"type":"finish-step"}`
		word                 = `{"type":"text-delta","id":"t","delta":"Hi"}`
		call                 = `{"type":"tool-input-available","toolCallId":"c","toolName":"search","input":{}}`
		result               = `{"type":"tool-output-available","toolCallId":"c","output":{"error":"none found"}}`
		reset                = `{"type":"reset-step"}`
		finish, done         = `{"type":"finish","finishReason":"stop"}`, `[DONE]`
	)
	for name, c := range map[string]struct {
		parts []string
		want  string
	}{
		"text":                      {sse(start, step, `{"type":"text-start","id":"t"}`, word, word, stepEnd, finish, done), "[3ms 4ms] text 3ms end 7ms"},
		"a tool step":               {sse(start, step, call, result, stepEnd, step, word, stepEnd, finish, done), "[2ms 6ms] text 6ms end 9ms"},
		"a streamed tool call":      {sse(`{"type":"tool-input-start","toolName":"s"}`, `{"type":"tool-input-delta","inputTextDelta":"{}"}`, word, done), "[0s 1ms 2ms] text 2ms end 3ms"},
		"a tool that fails":         {sse(call, `{"type":"tool-output-error","errorText":"boom"}`, step, word, finish, done), "[0s 3ms] text 3ms end 5ms"},
		"reasoning":                 {sse(`{"type":"reasoning-delta","delta":"Hm"}`, word, done), "[0s 1ms] text 1ms end 2ms"},
		"data, sources and pings":   {append([]string{": keep-alive\n\n"}, sse(`{"type":"data-status","data":"Searching"}`, `{"type":"source-url","url":"u"}`, word, done)...), "[3ms] text 3ms end 4ms"},
		"merged streams":            {sse(start, word, finish, start, word, finish, done), "[1ms 4ms] text 1ms end 6ms"},
		"a step that starts over":   {sse(start, step, word, reset, word, reset, word, done), "[6ms] text 6ms end 7ms"},
		"a later step that does":    {sse(step, call, stepEnd, step, word, reset, word, done), "[1ms 6ms] text 6ms end 7ms"},
		"a reset before any step":   {sse(word, reset, word, done), "[2ms] text 2ms end 3ms"},
		"no end marker":             {sse(word, `{"type":"finish"}`), "[0s] text 0s end 2ms"},
		"an unknown finish reason":  {sse(word, `{"type":"finish","finishReason":"other"}`, done), "[0s] text 0s end 2ms"},
		"cut off":                   {sse(start, step, word, stepEnd), "truncated"},
		"cut off in a later stream": {sse(start, word, finish, start, word), "truncated"},
		"an error":                  {sse(word, `{"type":"error","errorText":"An error occurred."}`, finish, done), "stream"},
		"an error after the finish": {sse(word, finish, `{"type":"error","errorText":"boom"}`, done), "stream"},
		"a rate limit":              {sse(start, `{"type":"error","errorText":"Rate limit reached"}`, done), "rate_limited"},
		"aborted":                   {sse(word, `{"type":"abort"}`, done), "stream"},
		"filtered":                  {sse(word, `{"type":"finish","finishReason":"content-filter"}`, done), "stream"},
		"another protocol":          {sse(`{"choices":[{"delta":{"content":"a"}}]}`, done), "stream"},
		"version 4's data stream":   {[]string{"0:\"Hi\"\n", "d:{\"finishReason\":\"stop\"}\n"}, "stream"},
	} {
		answer := decodeParts(newAPI(t, suite.Endpoint{Protocol: protocol.AISDK}), "text/event-stream", c.parts)
		got := fmt.Sprint(answer.Arrivals, " text ", answer.FirstText, " end ", answer.End)
		if answer.Failure != nil {
			got = string(answer.Failure.Kind)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAISDKTakesTheModelAndTheUsageFromMetadata(t *testing.T) {
	answer := decodeParts(newAPI(t, suite.Endpoint{Protocol: protocol.AISDK}), "", sse(`{"type":"start","messageMetadata":{"model":"m"}}`,
		`{"type":"finish","messageMetadata":{"totalUsage":{"inputTokens":30,"outputTokens":7}}}`))
	if answer.Model != "m" || answer.InputTokens.Value != 30 || answer.OutputTokens.Value != 7 {
		t.Errorf("got %+v", answer)
	}
}

func TestAISDKSendsTheHistoryAsANewChatAndNeedsNoModel(t *testing.T) {
	api, err := New(suite.Endpoint{URL: "http://app.test", Protocol: protocol.AISDK})
	testkit.Must(t, err)
	work := suite.Probe{Messages: []suite.Message{{Role: "user", Content: "a"}, {Role: "assistant", Content: "b"}, {Role: "user", Content: "c"}}}.Work()
	var bodies [2][]byte
	for i := range bodies {
		bodies[i], err = api.Body(work, User{CachePrefix: "7 "}, api.Dialect(suite.Endpoint{}))
		testkit.Must(t, err)
	}
	const want = `[["id","messages","trigger"],["user","assistant","user"],` +
		`[[{"text":"7 a","type":"text"}],[{"text":"b","type":"text"}],[{"text":"c","type":"text"}]]]`
	if got := gjson.GetBytes(bodies[0], "[@keys,messages.#.role,messages.#.parts]").Raw; got != want || api.URL.Path != "/api/chat" {
		t.Errorf("%s is sent %s", api.URL, got)
	}
	if first := gjson.GetBytes(bodies[0], "id").Str; len(first) != 36 || strings.Contains(string(bodies[1]), first) {
		t.Errorf("the chat %q is used twice, or is no UUID", first)
	}
	if err := api.Check(suite.Probe{Shape: suite.ShapeToolCall}.Work()); err == nil || !strings.Contains(err.Error(), "its own tools") {
		t.Errorf("tools that the app would ignore give %v", err)
	}
}
