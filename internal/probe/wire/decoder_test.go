package wire

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tokenlag/tokenlag/internal/suite"
)

const ms = time.Millisecond

// sameButForTime compares the answers to one stream that was read in different pieces.
var sameButForTime = cmp.Options{
	cmpopts.IgnoreUnexported(Answer{}),
	cmp.Comparer(func(_, _ time.Duration) bool { return true }),
}

func TestEveryProtocolDecodes(t *testing.T) {
	stages := map[string]map[string]float64{
		"openai": {"prefill": 5.5, "generation": 30},
		"ollama": {"load": 10, "queue": 4.5, "prefill": 5.5, "generation": 30},
	}
	for protocol, events := range wholeStreams {
		t.Run(protocol, func(t *testing.T) {
			api := newAPI(t, suite.Endpoint{Protocol: protocol})
			got := decodeParts(api, "", events)
			want := Answer{
				Arrivals: []time.Duration{1 * ms, 2 * ms, 3 * ms}, FirstText: 2 * ms, End: 5 * ms, TextBytes: 2, ReasoningBytes: 2,
				Model: "served", Stages: stages[protocol], HitLimit: true,
				InputTokens: Count{30, true}, CachedTokens: Count{20, true}, OutputTokens: Count{7, true},
			}
			switch protocol {
			case "ollama":
				want.End, want.CachedTokens = 4*ms, Count{}
			case "gemini":
				want.ReasoningTokens = Count{2, true}
			case "openai":
				want.Signals = map[string]string{"fingerprint": "fp_1", "provider": "Acme"}
			}
			if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Answer{}), cmpopts.IgnoreFields(Answer{}, "ToolBytes", "CalledTool")); diff != "" {
				t.Error(diff)
			}
			for _, size := range []int{1, 7, 1 << 20} {
				if diff := cmp.Diff(got, decodeParts(api, "", split(strings.Join(events, ""), size)), sameButForTime); diff != "" {
					t.Errorf("in reads of %d bytes: %s", size, diff)
				}
			}
		})
	}
}

func TestAStreamCutAnywhereInItsContentIsTruncated(t *testing.T) {
	for protocol, events := range wholeStreams {
		api := newAPI(t, suite.Endpoint{Protocol: protocol})
		stream := strings.Join(events[:3], "")
		if protocol == "gemini" { // Its third event has a finish reason, and its fourth goes on.
			stream = strings.Join(slices.Concat(events[:2], events[3:4]), "")
			if got := decodeParts(api, "", events[:4]); got.Failure == nil {
				t.Error("gemini: a finish reason before the last content passed for the end")
			}
		}
		for cut := len(events[0]); cut <= len(stream); cut++ {
			if got := decodeParts(api, "", []string{stream[:cut]}).Failure; got == nil || got.Kind != KindTruncated {
				t.Fatalf("%s cut at byte %d: got %+v", protocol, cut, got)
			}
		}
	}
}

func TestErrorsInsideAStream(t *testing.T) {
	const stream, limited = KindStream, KindRateLimited
	damaged := []byte(converse("messageStop", `{}`))
	damaged[len(damaged)-6]++
	for _, c := range []struct {
		protocol, event string
		kind            Kind
		text            string
	}{
		{"openai", "event: error\ndata: boom\n\n", stream, "boom"},
		{"openai", "event: error\ndata: {\"message\":\"boom\"}\n\n", stream, "boom"},
		{"openai", sse(`{"object":"error","message":"boom"}`)[0], stream, "boom"},
		{"openai", sse(`{"x_groq":{"error":"boom"}}`)[0], stream, "boom"},
		{"openai", sse(`{"error":{"code":429,"message":"boom"}}`)[0], limited, "boom"},
		{"openai", sse(`{"choices":[{"finish_reason":"error"}]}`)[0], stream, "error"},
		{"openai", sse(`{"choices":[{"delta":`)[0], stream, ""},
		{"openai", sse(strings.Repeat("[", 1<<20))[0], stream, ""},
		{"responses", sse(`{"type":"response.failed","response":{"error":{"message":"boom"}}}`)[0], stream, "boom"},
		{"responses", sse(`{"type":"error","code":"rate_limit_exceeded","message":"boom"}`)[0], limited, "boom"},
		{"anthropic", sse(`{"type":"error","error":{"type":"api_error","message":"boom"}}`)[0], stream, "boom"},
		{"anthropic", sse(`{"type":"error","error":{"type":"overloaded_error","message":"boom"}}`)[0], KindOverloaded, "boom"},
		{"openai", sse(`{"error":{"code":429,"message":"Overloaded"}}`)[0], KindOverloaded, "Overloaded"},
		{"gemini", "{\n  \"error\": {\n    \"code\": 500,\n    \"message\": \"boom\"\n  }\n}", stream, "boom"},
		{"gemini", `{"error":{"status":"RESOURCE_EXHAUSTED","message":"boom"}}` + "\n", limited, "boom"},
		{"gemini", sse(`{"promptFeedback":{"blockReason":"SAFETY"}}`)[0], stream, "SAFETY"},
		{"ollama", `{"error":"boom"}` + "\n", stream, "boom"},
		{"ollama", "boom\n", stream, ""},
		{"bedrock", awsFrame(`{"message":"boom"}`, ":message-type", "exception", ":exception-type", "throttlingException"), limited, "throttlingException: boom"},
		{"bedrock", awsFrame("", ":message-type", "error", ":error-code", "Internal", ":error-message", "boom"), stream, "Internal: boom"},
		{"bedrock", string(damaged), stream, ""},
	} {
		events := append(slices.Clone(wholeStreams[c.protocol][:3]), c.event)
		got := decodeParts(newAPI(t, suite.Endpoint{Protocol: c.protocol}), "", events).Failure
		if got == nil || got.Kind != c.kind || got.ServerText != c.text || got.NotAStream {
			t.Errorf("%s, %.80q: got %+v, want %s and %q", c.protocol, c.event, got, c.kind, c.text)
		}
	}
}

func TestAResponseThatIsNoStreamIsNamed(t *testing.T) {
	for protocol := range wholeStreams {
		for body, want := range map[string]string{
			"<!DOCTYPE html>\n<html><body>Sign in</body></html>": "a web page",
			"{\n  \"answer\": \"all at once\"\n}\n":              "plain JSON",
		} {
			got := decodeParts(newAPI(t, suite.Endpoint{Protocol: protocol}), "", []string{body}).Failure
			if got == nil || !got.NotAStream || !strings.Contains(got.Reason, want) {
				t.Errorf("%s: got %+v, want %s", protocol, got, want)
			}
		}
	}
}

func TestServerSentEventFraming(t *testing.T) {
	const chunk = `{"choices":[{"delta":{"content":"a"}}]}`
	for name, stream := range map[string]string{
		"CR alone":           "data: " + chunk + "\r\rdata: [DONE]\r\r",
		"CRLF":               "data: " + chunk + "\r\n\r\ndata: [DONE]\r\n\r\n",
		"a byte order mark":  "\ufeffdata: " + chunk + "\n\ndata: [DONE]\n\n",
		"data on many lines": "id: 1\r\ndata: {\"choices\":\r\n: note\r\ndata\r\ndata: [{\"delta\":{\"content\":\"a\"}}]}\r\nretry: 5\r\n\r\ndata: [DONE]\n\n",
		"no last blank line": "data: " + chunk + "\n\ndata: [DONE]",
		"bytes after [DONE]": "data: " + chunk + "\n\ndata: [DONE]\n\ndata: " + chunk + "\n\n",
	} {
		for size := 1; size <= len(stream); size++ {
			got := decodeParts(newAPI(t, suite.Endpoint{}), "", split(stream, size))
			if got.Failure != nil || len(got.Arrivals) != 1 {
				t.Fatalf("%s in reads of %d: got %d chunks and %+v", name, size, len(got.Arrivals), got.Failure)
			}
		}
	}
}

func TestEndlessStreamsHitALimit(t *testing.T) {
	megabyte := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct{ protocol, piece string }{
		"one line":     {"openai", megabyte},
		"one event":    {"openai", "data: " + megabyte + "\n"},
		"one NDJSON":   {"ollama", megabyte},
		"one frame":    {"bedrock", "\x7f\xff\xff\xff\x00\x00\x00\x00\xac\xc4\x7a\x25"},
		"only comment": {"openai", ":" + megabyte + "\n"},
	} {
		decoder := newAPI(t, suite.Endpoint{Protocol: c.protocol}).NewDecoder("")
		for piece, fed := []byte(c.piece), 0; !decoder.Done() && fed <= maxStreamBytes; fed += len(piece) {
			decoder.Feed(piece, 0)
		}
		if decoder.Failure == nil || decoder.Failure.Kind != KindTooLarge {
			t.Errorf("%s: got %+v", name, decoder.Failure)
		}
	}
}

func TestServedModelHeaders(t *testing.T) {
	for name, want := range map[string]string{
		"X-Ms-Served-Model": "other", "X-Backend": "other", "X-Litellm-Model-Id": "served", "X-Litellm-Model-Group": "served",
	} {
		decoder := newAPI(t, suite.Endpoint{ModelHeader: "x-backend"}).NewDecoder("")
		decoder.Feed([]byte(wholeStreams["openai"][0]), 0)
		decoder.ReadHeaders(http.Header{name: {"other"}}, nil)
		if decoder.Model != want {
			t.Errorf("with %s the model is %q, want %q", name, decoder.Model, want)
		}
	}
}

func TestServerTimingYieldsToTheBody(t *testing.T) {
	decoder := newAPI(t, suite.Endpoint{}).NewDecoder("")
	decoder.Feed([]byte(strings.Join(wholeStreams["openai"], "")), 0)
	decoder.ReadHeaders(http.Header{"Server-Timing": {`prefill;dur=1, edge; DUR="2", bad;dur=-1`}}, http.Header{"Server-Timing": {"late;dur=3"}})
	if want := map[string]float64{"prefill": 5.5, "generation": 30, "edge": 2, "late": 3}; !maps.Equal(decoder.Stages, want) {
		t.Errorf("got %v, want %v", decoder.Stages, want)
	}
}

func TestErrorText(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":{"message":"no","failed_generation":"private"}}`:                    "no",
		`[{"error":{"message":"no"}}]`:                                                "no",
		`{"Message":"no"}`:                                                            "no",
		`{"detail":[{"loc":["body","stream_options"],"msg":"no","input":"private"}]}`: "stream_options: no",
		`{"object":"error","message":{"detail":[{"loc":["a"],"msg":"no"}]}}`:          "a: no",
		`{"request":"private"}`:                                                       "",
		"<html>private</html>":                                                        "",
		"no\n":                                                                        "no",
	} {
		if got := ErrorText([]byte(body)); got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

var chatChunk = []byte(`data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"served","system_fingerprint":"fp_1",` +
	`"choices":[{"index":0,"delta":{"content":" word"},"logprobs":null,"finish_reason":null}],"usage":null}` + "\n\n")

func BenchmarkChatChunk(b *testing.B) {
	decoder := newAPI(b, suite.Endpoint{}).NewDecoder("")
	b.ReportAllocs()
	for b.Loop() {
		decoder.Feed(chatChunk, 0)
		decoder.Arrivals, decoder.size = decoder.Arrivals[:0], 0
	}
}

func TestLineEndAcrossItsPieces(t *testing.T) {
	for _, length := range []int{0, 1, 1023, 1024, 1025, 3000} {
		for _, rest := range []string{"", "\n", "\r", "\r\n", "\nb\r", "\rb\n"} {
			if got := lineEnd([]byte(strings.Repeat("a", length) + rest)); got != length {
				t.Errorf("%d bytes before %q: the line ends at %d", length, rest, got)
			}
		}
	}
}
