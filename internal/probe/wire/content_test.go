package wire

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// textEvent is an event of the protocol that holds this text.
func textEvent(protocol, text string) string {
	quoted := strconv.Quote(text)
	switch protocol {
	case "ollama":
		return `{"message":{"content":` + quoted + "}}\n"
	case "bedrock":
		return converse("contentBlockDelta", `{"delta":{"text":`+quoted+`}}`)
	}
	return sse(map[string]string{
		"openai":    `{"choices":[{"delta":{"content":` + quoted + `}}]}`,
		"responses": `{"type":"response.output_text.delta","delta":` + quoted + `}`,
		"anthropic": `{"type":"content_block_delta","delta":{"text":` + quoted + `}}`,
		"gemini":    `{"candidates":[{"content":{"parts":[{"text":` + quoted + `}]}}]}`,
		"custom":    quoted,
	}[protocol])[0]
}

func decodeAs(t *testing.T, protocol string, events ...string) Answer {
	t.Helper()
	endpoint := suite.Endpoint{Protocol: protocol}
	if protocol == "custom" {
		endpoint.Body = plainBody
	}
	return decodeParts(newAPI(t, endpoint), "text/event-stream", events)
}

var everyProtocol = []string{"openai", "responses", "anthropic", "gemini", "ollama", "bedrock", "custom"}

func TestTheFirstVisibleTextIsFoundWhereverTheChunksAreCut(t *testing.T) {
	// The bar stands before the first byte that shows the text to be visible.
	for _, marked := range []string{
		"|Hi", "\n \n|Hi", "<think>a < b</think>|Hi", " <think>\n\n</think>\n\n|Hi", "<think>a<</think><think>b</think>|Hi",
		"the prompt opened it</think>\n|Hi", "</think>|Hi", "<|b>Hi", "<think|ing>Hi", "|Write <think> and </think> so",
		"<think>a</think>|End with </think> so",
	} {
		first, whole := strings.Index(marked, "|"), strings.Replace(marked, "|", "", 1)
		for _, protocol := range everyProtocol {
			for size := 1; size <= len(whole); size++ {
				var events []string
				for _, part := range split(whole, size) {
					events = append(events, textEvent(protocol, part))
				}
				got := decodeAs(t, protocol, events...)
				if want := time.Duration(first/size) * ms; got.FirstText != want || got.TextBytes == 0 ||
					len(got.Arrivals) != len(events) || got.ContentBytes() != len(whole) {
					t.Fatalf("%s, %q in chunks of %d: first text at %s, want %s; %+v", protocol, marked, size, got.FirstText, want, got)
				}
			}
		}
	}
}

func TestReasoningDetailsAreContentOnce(t *testing.T) {
	got := decodeAs(t, "openai", sse(
		`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.encrypted","data":"xyz"}]}}]}`,
		`{"choices":[{"delta":{"reasoning_details":[{"text":"ab"},{"summary":"c"}]}}]}`,
		`{"choices":[{"delta":{"reasoning":"de","reasoning_details":[{"text":"de"}]}}]}`, "[DONE]")...)
	if !slices.Equal(got.Arrivals, []time.Duration{1 * ms, 2 * ms}) || got.ReasoningBytes != 5 {
		t.Errorf("got %v and %d bytes", got.Arrivals, got.ReasoningBytes)
	}
}

func TestOneOfSeveralCandidatesIsTimed(t *testing.T) {
	const part = `"content":{"parts":[{"text":"a"}]}`
	events := sse(`{"candidates":[{`+part+`},{`+part+`}]}`, `{"candidates":[{"index":1,`+part+`}]}`,
		`{"candidates":[{`+part+`,"finishReason":"STOP"}]}`, `{"candidates":[{"index":1,`+part+`}]}`)
	got := decodeAs(t, "gemini", events...)
	if !slices.Equal(got.Arrivals, []time.Duration{0, 2 * ms}) || got.End != 2*ms || got.TextBytes != 2 || got.Failure != nil {
		t.Errorf("got %+v", got)
	}
	if cut := decodeAs(t, "gemini", events[0], sse(`{"candidates":[{"index":1,"finishReason":"STOP"}]}`)[0]); cut.Failure == nil {
		t.Error("the end of another candidate passed for that of the timed one")
	}
}

func TestFinishReasonsThatMeanNoAnswer(t *testing.T) {
	for protocol, c := range map[string]struct {
		end         func(reason string) string
		proper, not string
	}{
		"openai": {func(r string) string { return sse(`{"choices":[{"finish_reason":"` + r + `"}]}`)[0] },
			"stop length tool_calls function_call eos eos_token end_turn model_length",
			"content_filter abort error insufficient_system_resource sensitive network_error SAFETY"},
		"responses": {func(r string) string {
			return sse(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"` + r + `"}}}`)[0]
		}, "max_output_tokens", "content_filter"},
		"anthropic": {func(r string) string {
			return strings.Join(sse(`{"type":"message_delta","delta":{"stop_reason":"`+r+`"}}`, `{"type":"message_stop"}`), "")
		}, "end_turn max_tokens stop_sequence tool_use pause_turn model_context_window_exceeded", "refusal"},
		"gemini": {func(r string) string { return sse(`{"candidates":[{"finishReason":"` + r + `"}]}`)[0] },
			"STOP MAX_TOKENS", "SAFETY RECITATION LANGUAGE OTHER BLOCKLIST PROHIBITED_CONTENT SPII MALFORMED_FUNCTION_CALL NO_IMAGE"},
		"ollama": {func(r string) string { return `{"done":true,"done_reason":"` + r + "\"}\n" }, "stop length", "unload load"},
		"bedrock": {func(r string) string { return converse("messageStop", `{"stopReason":"`+r+`"}`) },
			"end_turn tool_use max_tokens stop_sequence", "guardrail_intervened content_filtered malformed_model_output malformed_tool_use"},
		"custom": {func(r string) string { return "event: ping\n" + sse(`{"finish_reason":"` + r + `"}`)[0] }, "stop", "content_filter"},
	} {
		for reason := range strings.FieldsSeq(c.proper) {
			if got := decodeAs(t, protocol, textEvent(protocol, "a"), c.end(reason)).Failure; got != nil {
				t.Errorf("%s, %s: got %+v", protocol, reason, got)
			}
		}
		for reason := range strings.FieldsSeq(c.not) {
			got := decodeAs(t, protocol, textEvent(protocol, "a"), c.end(reason)).Failure
			if got == nil || got.Kind != KindStream || got.ServerText != reason {
				t.Errorf("%s, %s: got %+v", protocol, reason, got)
			}
		}
	}
}

func TestAStoppedAnswerKeepsTheServersMessage(t *testing.T) {
	for _, c := range []struct{ protocol, event, want string }{
		{"openai", `{"choices":[{"finish_reason":"error","error":{"message":"why"}}]}`, "error: why"},
		{"openai", `{"choices":[{"finish_reason":"stop","native_finish_reason":"refusal"}]}`, "refusal"},
		{"anthropic", `{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"explanation":"why"}}}`, "refusal: why"},
		{"gemini", `{"candidates":[{"finishReason":"SAFETY","finishMessage":"why"}]}`, "SAFETY: why"},
		{"gemini", `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL","finishMessage":"the answer"}]}`, "MALFORMED_FUNCTION_CALL"},
		{"responses", `{"type":"response.completed","response":{"status":"failed","error":{"message":"why"}}}`, "failed: why"},
	} {
		if got := decodeAs(t, c.protocol, sse(c.event)...).Failure; got == nil || got.ServerText != c.want {
			t.Errorf("%s: got %+v, want %q", c.event, got, c.want)
		}
	}
}

func TestAnErrorFieldFailsTheStream(t *testing.T) {
	for _, protocol := range []string{"openai", "responses", "anthropic", "gemini", "custom"} {
		for _, end := range []string{"error: {\"message\":\"boom\"}\n\ndata: [DONE]\n\n", "error:boom\r\ndata: [DONE]\r\n\r\n", "error: boom"} {
			if got := decodeAs(t, protocol, textEvent(protocol, "a"), end).Failure; got == nil || got.Kind != KindStream || got.ServerText != "boom" {
				t.Errorf("%s, %q: got %+v", protocol, end, got)
			}
		}
	}
	if got := decodeAs(t, "openai", "error: null\n"+textEvent("openai", "a"), "data: [DONE]\n\n").Failure; got != nil {
		t.Errorf("an empty error field gave %+v", got)
	}
}

func TestHiddenThinkingIsNotCountedAsStreamed(t *testing.T) {
	// Each stream also holds 100 tokens of text, and the thought below is 10.
	thought := strings.Repeat("hmm ", 10)
	thinking := `{"type":"content_block_delta","delta":{"thinking":"` + thought + `"}}`
	chatUsage := func(n string) string { return `{"usage":{"completion_tokens_details":{"reasoning_tokens":` + n + `}}}` }
	claudeUsage := `{"type":"message_delta","usage":{"output_tokens":160,"output_tokens_details":{"thinking_tokens":60}}}`
	uncounted := `{"type":"message_delta","usage":{"output_tokens":160}}`
	for _, c := range []struct {
		protocol string
		events   []string
		want     int
	}{
		{"anthropic", sse(claudeUsage), 60},
		{"anthropic", sse(thinking, claudeUsage), 50},
		{"anthropic", sse(`{"type":"content_block_start","content_block":{"type":"redacted_thinking","data":"x"}}`, uncounted), 60},
		{"anthropic", sse(uncounted), 0},
		{"openai", sse(`{"choices":[{"delta":{"reasoning":"`+thought+`"}}]}`, chatUsage("13")), 0},
		{"openai", sse(`{"choices":[{"delta":{"reasoning":"`+thought+`"}}]}`, chatUsage("300")), 290},
		{"responses", sse(`{"type":"response.reasoning_summary_text.delta","delta":"`+thought+`"}`,
			`{"type":"response.completed","response":{"usage":{"output_tokens_details":{"reasoning_tokens":18}}}}`), 8},
		{"gemini", sse(`{"candidates":[{"content":{"parts":[{"thought":true,"text":"` + thought + `"}]}}],"usageMetadata":{"thoughtsTokenCount":60}}`), 50},
		{"bedrock", []string{converse("contentBlockDelta", `{"delta":{"reasoningContent":{"signature":"x"}}}`), converse("metadata", `{"usage":{"outputTokens":160}}`)}, 60},
		{"bedrock", []string{converse("metadata", `{"usage":{"outputTokens":400}}`)}, 300},
		{"bedrock", []string{converse("metadata", `{"usage":{"outputTokens":130}}`)}, 0},
	} {
		got := decodeAs(t, c.protocol, append([]string{textEvent(c.protocol, strings.Repeat("the ", 100))}, c.events...)...)
		if got.HiddenTokens() != c.want {
			t.Errorf("%s, %q: %d hidden tokens, want %d", c.protocol, c.events, got.HiddenTokens(), c.want)
		}
	}
}

func TestAReplayIsToldByItsHeaders(t *testing.T) {
	replayed := func(lines string) string {
		header := http.Header{}
		for line := range strings.Lines(lines) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			header.Add(name, value)
		}
		return replayHeader(header, 10*time.Second)
	}
	for _, hit := range []string{
		"X-Cache: HIT", "X-Cache: Hit from cloudfront", "X-Cache: MISS, HIT", "X-Cache: TCP_MEM_HIT", "Cf-Cache-Status: STALE",
		"Cf-Aig-Cache-Status: HIT\nCf-Cache-Status: DYNAMIC", "Helicone-Cache: HIT", "X-Portkey-Cache-Status: SEMANTIC HIT",
		"X-Openrouter-Cache-Status: HIT", "Cache-Status: Edge; hit; ttl=30", "X-Cache-Hit: true", "X-Litellm-Cache-Key: 9f2c", "Age: 120",
	} {
		if got := replayed(hit); !strings.HasPrefix(hit, got+":") {
			t.Errorf("%q: got %q", hit, got)
		}
	}
	for _, fresh := range []string{
		"X-Cache: MISS", "X-Cache: Miss from cloudfront", "Cf-Cache-Status: DYNAMIC", "X-Cache: HIT-FOR-PASS", "X-Cache-Hits: 0, 0",
		"Cache-Status: Edge; fwd=stale", "Cache-Control: no-cache, stale-if-error=5", "X-Cache-Hit: false", "X-Prompt-Cache: HIT",
		"X-Prefix-Cache-Hit: true", "X-Cache-Hit-Tokens: 512", "X-Cache-Key: 9f2c", "Age: 0", "Age: 11", "Age: 120\nX-Cache: MISS",
	} {
		if got := replayed(fresh); got != "" {
			t.Errorf("%q: got %q", fresh, got)
		}
	}
}

func TestAnAnswerThatGeminiWouldContinueStoppedAtALimit(t *testing.T) {
	event := `{"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"CONTINUATION"}]}`
	answer := decodeParts(newAPI(t, suite.Endpoint{Protocol: "gemini"}), "", sse(event))
	if answer.Failure != nil || !answer.HitLimit {
		t.Errorf("got %+v", answer)
	}
}
