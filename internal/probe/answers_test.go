package probe

import (
	"net/http"
	"testing"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestOnlyWhatAReaderGetsIsTimedAsTheAnswer(t *testing.T) {
	second := func(fields string) string { return data(`{"choices":[{"index":1,` + fields + `}]}`) }
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"think tags": {script(write{30 * ms, text("<think>")}, write{500 * ms, text(`</think>\n`)}, write{510 * ms, text("a") + done}),
			`{"ttft_ms":30,"first_text_ms":510}`},
		"thoughts to the end": {script(write{30 * ms, text("<think>hm") + done}), `{"ok":true,"first_text_ms":null}`},
		"white space alone":   {script(write{30 * ms, text(`\n\n`) + finish + done}), `{"error":"empty"}`},
		"white space up to the limit": {script(write{30 * ms, text(`\n`) + data(`{"choices":[{"finish_reason":"length"}]}`) + done}),
			`{"ttft_ms":30,"first_text_ms":null}`},
		"two choices": {script(write{50 * ms, text("a") + second(`"delta":{"content":"b"}`)}, write{90 * ms, text("c") + finish},
			write{300 * ms, second(`"delta":{"content":"d"},"finish_reason":"content_filter"`) + usage + done}),
			`{"chunks_ms":[50,90],"total_ms":90,"output_tokens":2,"tokens_estimated":true}`},
		"reasoning outside the count": {script(write{0, text("a") + data(`{"usage":{"prompt_tokens":9,"completion_tokens":70,"total_tokens":99,`+
			`"completion_tokens_details":{"reasoning_tokens":20}}}`) + done}), `{"output_tokens":90,"hidden_reasoning_tokens":20}`},
		"no body":  {script(), `{"error":"empty"}`},
		"a replay": {withHeaders(answer, "X-Cache", "HIT"), `{"ok":true,"signals":{"response_cache":"X-Cache"}}`},
	} {
		inBubble(t, name, func(t *testing.T) {
			row, _ := clientFor(t, suite.Endpoint{}, c.handler).Send(t.Context(), question)
			checkRow(t, row, c.want)
		})
	}
}
