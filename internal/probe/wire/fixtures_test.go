package wire

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go/eventstream"

	"github.com/tokenlag/tokenlag/internal/suite"
)

const plainBody = `{"question": "{{prompt}}"}`

func newAPI(t testing.TB, endpoint suite.Endpoint) *API {
	t.Helper()
	endpoint.URL, endpoint.Model = cmp.Or(endpoint.URL, "http://endpoint.test"), cmp.Or(endpoint.Model, "asked")
	api, err := New(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return api
}

// decodeParts feeds part n at n milliseconds, from a buffer that it then overwrites as the next read would.
func decodeParts(api *API, contentType string, parts []string) Answer {
	decoder := api.NewDecoder(contentType)
	for i, part := range parts {
		buffer := []byte(part)
		decoder.Feed(buffer, time.Duration(i)*time.Millisecond)
		clear(buffer)
	}
	decoder.Finish(time.Duration(len(parts))*time.Millisecond, false)
	return decoder.Answer
}

func split(stream string, size int) (parts []string) {
	for part := range slices.Chunk([]byte(stream), size) {
		parts = append(parts, string(part))
	}
	return parts
}

func sse(payloads ...string) []string {
	for i, payload := range payloads {
		payloads[i] = "data: " + payload + "\n\n"
	}
	return payloads
}

func ndjson(payloads ...string) []string {
	return strings.SplitAfter(strings.Join(payloads, "\n"), "\n")
}

func awsFrame(payload string, namesAndValues ...string) string {
	message := eventstream.Message{Payload: []byte(payload)}
	for pair := range slices.Chunk(namesAndValues, 2) {
		message.Headers.Set(pair[0], eventstream.StringValue(pair[1]))
	}
	var frame bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&frame, message); err != nil {
		panic(err)
	}
	return frame.String()
}

func converse(name, payload string) string {
	return awsFrame(payload, ":message-type", "event", ":event-type", name)
}

// wholeStreams hold, for each protocol, an event with no content and then reasoning, text and a tool call.
var wholeStreams = map[string][]string{
	"openai": sse(
		`{"model":"served","system_fingerprint":"fp_1","provider":"Acme","error":null,"choices":[{"delta":{"role":"assistant","content":null}}]}`,
		`{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]}]}}]}`,
		`{"choices":[{"delta":{"content":"é"}}],"usage":null}`,
		`{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"{}"}}]},"finish_reason":"length"}]}`,
		`{"choices":[],"timings":{"prompt_ms":5.5,"predicted_ms":30,"cache_n":20},"usage":{"prompt_tokens":30,"completion_tokens":7}}`,
		`[DONE]`,
	),
	"responses": sse(
		`{"type":"response.created","response":{"model":"served","error":null}}`,
		`{"type":"response.reasoning_summary_text.delta","delta":"hm"}`,
		`{"type":"response.output_text.delta","delta":"é"}`,
		`{"type":"response.output_item.added","item":{"type":"function_call","name":"f"}}`,
		`{"type":"response.output_text.done","text":"é"}`,
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"},`+
			`"usage":{"input_tokens":30,"input_tokens_details":{"cached_tokens":20},"output_tokens":7}}}`,
	),
	"anthropic": sse(
		`{"type":"message_start","message":{"model":"served","usage":{"input_tokens":6,"cache_read_input_tokens":20,`+
			`"cache_creation_input_tokens":4,"output_tokens":1}}}`,
		`{"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":"hm"}}`,
		`{"type":"content_block_delta","delta":{"type":"text_delta","text":"é"}}`,
		`{"type":"content_block_start","content_block":{"type":"tool_use","name":"f"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"output_tokens":7}}`,
		`{"type":"message_stop"}`,
	),
	"gemini": sse(
		`{"modelVersion":"served","candidates":[{"content":{"parts":[{"text":"","thoughtSignature":"x"}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"text":"é"}]},"finishReason":"STOP"}]}`,
		`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f"}}]}}]}`,
		`{"candidates":[{"finishReason":"MAX_TOKENS"}],"usageMetadata":{"promptTokenCount":30,"cachedContentTokenCount":20,`+
			`"candidatesTokenCount":5,"thoughtsTokenCount":2}}`,
	),
	"ollama": ndjson(
		`{"model":"served","message":{"content":"","tool_calls":[]},"done":false}`,
		`{"message":{"thinking":"hm"}}`,
		`{"message":{"content":"é"}}`,
		`{"message":{"tool_calls":[{"function":{"name":"f"}}]}}`,
		`{"done":true,"done_reason":"length","prompt_eval_count":30,"eval_count":7,"total_duration":50000000,`+
			`"load_duration":10000000,"prompt_eval_duration":5500000,"eval_duration":30000000}`,
	),
	"bedrock": {
		converse("messageStart", `{"role":"assistant","p":"pad"}`),
		converse("contentBlockDelta", `{"delta":{"reasoningContent":{"text":"hm"}}}`),
		converse("contentBlockDelta", `{"delta":{"text":"é"}}`),
		converse("contentBlockStart", `{"start":{"toolUse":{"name":"f"}}}`),
		converse("messageStop", `{"stopReason":"max_tokens"}`),
		converse("metadata", `{"usage":{"inputTokens":6,"cacheReadInputTokens":20,"cacheWriteInputTokens":4,"outputTokens":7},`+
			`"trace":{"promptRouter":{"invokedModelId":"served"}}}`),
	},
}
