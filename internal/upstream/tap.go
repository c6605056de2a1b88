package upstream

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// maxKeptAnswer is how much of an answer that is not streamed is kept, to read its usage.
const maxKeptAnswer = 16 << 20

// A tap passes each part of a relayed answer on at once, and reads it afterwards.
type tap struct {
	http.ResponseWriter
	route *route
	entry entry
	began time.Time

	status int
	// decoder is set for a stream, and kept holds another answer.
	decoder *wire.Decoder
	kept    []byte
	size    int
	// first is when the first content came, and last the latest byte of the answer.
	first, last time.Time
}

// Unwrap lets the proxy flush, and take over the connection for a WebSocket.
func (t *tap) Unwrap() http.ResponseWriter { return t.ResponseWriter }

func (t *tap) WriteHeader(status int) {
	t.ResponseWriter.WriteHeader(status)
	t.status = status
	t.entry.note(func(call *Call) { call.Status = status })
	contentType := t.Header().Get("Content-Type")
	if t.route == nil || status != http.StatusOK || !strings.HasPrefix(contentType, eventStream) {
		return
	}
	// Only the decoder is used, so the address and the model are of no account. Embeddings have no protocol, and no stream.
	if api, err := wire.New(suite.Endpoint{URL: "http://localhost", Protocol: t.route.name, Model: "any"}); err == nil {
		t.decoder = api.NewDecoder(contentType)
	}
}

func (t *tap) Write(data []byte) (int, error) {
	now := time.Now()
	n, err := t.ResponseWriter.Write(data)
	_ = http.NewResponseController(t.ResponseWriter).Flush() // A caller that has gone ends the request's context.
	t.size += len(data)
	switch {
	case t.decoder == nil:
		t.last = now
		if t.route != nil && t.size <= maxKeptAnswer {
			t.kept = append(t.kept, data...)
		}
	case !t.decoder.Done():
		t.last = now
		hadText := t.decoder.TextBytes > 0
		t.decoder.Feed(data, now.Sub(t.began))
		if !hadText && t.decoder.TextBytes > 0 {
			t.entry.note(func(call *Call) { call.FirstText = now })
		}
		if t.first.IsZero() && len(t.decoder.Arrivals) > 0 {
			t.first = now
			t.entry.note(func(call *Call) { call.First = now })
		}
	}
	return n, err
}

// conclude closes the call. A caller that leaves once it has the whole answer has not hung up.
func (t *tap) conclude(now time.Time, callerLeft bool) {
	whole := t.noteAnswer()
	hungUp := callerLeft && !whole
	if hungUp || t.last.IsZero() {
		t.last = now
	}
	if t.first.IsZero() && t.decoder == nil && t.status == http.StatusOK && !hungUp {
		t.entry.note(func(call *Call) { call.First = t.last })
	}
	t.entry.end(t.last)
}

// noteAnswer records what the answer said of itself, and reports whether all of it came.
func (t *tap) noteAnswer() (whole bool) {
	switch {
	case t.decoder != nil:
		t.decoder.Finish(t.last.Sub(t.began), true)
		answer := &t.decoder.Answer
		output := cmp.Or(answer.OutputTokens.Value, suite.EstimateTokens(answer.ContentBytes()))
		t.noteUsage(answer.InputTokens.Value, answer.CachedTokens.Value, output, answer.CalledTool)
		return answer.Failure == nil
	case json.Valid(t.kept):
		t.noteBody(gjson.ParseBytes(t.kept))
		return true
	default:
		return t.Header().Get("Content-Length") == strconv.Itoa(t.size)
	}
}

// noteBody reads an answer that came all at once, in any of the APIs.
func (t *tap) noteBody(body gjson.Result) {
	usage := either(body, "usage", "usageMetadata")
	// Anthropic counts these beside the input, and not within it.
	read, written := count(usage.Get("cache_read_input_tokens")), count(usage.Get("cache_creation_input_tokens"))
	input := count(either(usage, "prompt_tokens", "promptTokenCount"))
	if input == 0 {
		input = count(usage.Get("input_tokens")) + read + written
	}
	cached := count(either(usage, "prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens", "cachedContentTokenCount"))
	output := count(either(usage, "completion_tokens", "output_tokens", "candidatesTokenCount")) + count(usage.Get("thoughtsTokenCount"))
	call := either(body, "choices.0.message.tool_calls.0", `output.#(type=="function_call")`, `content.#(type=="tool_use")`,
		"candidates.0.content.parts.#(functionCall)")
	t.noteUsage(input, max(cached, read), output, shortened(either(call, "function.name", "name", "functionCall.name").Str))
}

// noteUsage leaves the prompt as it was counted by size, where the model gave no count.
func (t *tap) noteUsage(input, cached, output int, calledTool string) {
	t.entry.note(func(call *Call) {
		call.OutputTokens, call.CalledTool, call.Estimated = output, calledTool, input == 0
		if input > 0 {
			call.InputTokens, call.CachedTokens = input, cached
		}
	})
}
