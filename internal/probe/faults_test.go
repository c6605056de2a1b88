package probe

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// checkRow compares the keys of want with the row as the ledger would hold it. A null must be absent.
func checkRow(t *testing.T, row ledger.Row, want string) {
	t.Helper()
	encoded, err := json.Marshal(row)
	if err != nil {
		t.Fatal(err)
	}
	var got, wanted map[string]any
	if err := json.Unmarshal(encoded, &got); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(want), &wanted); err != nil {
		t.Fatal(err)
	}
	for key, value := range wanted {
		if !cmp.Equal(value, got[key]) {
			t.Errorf("%s is %v, want %v", key, got[key], value)
		}
	}
}

func thenCut(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		handler(w, r)
		panic(http.ErrAbortHandler)
	}
}

// gzipped compresses a script, as one member that it flushes or as a member a write.
func gzipped(memberEach bool, writes ...write) http.HandlerFunc {
	var buffer strings.Builder
	compressor := gzip.NewWriter(&buffer)
	for i := range writes {
		_, _ = io.WriteString(compressor, writes[i].text)
		if memberEach || i == len(writes)-1 {
			_ = compressor.Close()
			compressor.Reset(&buffer)
		} else {
			_ = compressor.Flush()
		}
		writes[i].text = buffer.String()
		buffer.Reset()
	}
	return withHeaders(script(writes...), "Content-Encoding", "gzip")
}

// Each case is a kind of stream that other tools have been reported to mis-time.
func TestStreamFaults(t *testing.T) {
	euro := text("€")
	middle := strings.Index(euro, "€") + 1
	echo := script(write{200 * ms, data(`{"model":"asked","choices":[{"delta":{"content":"a"}}]}`) + done})
	cases := []struct {
		name    string
		handler http.HandlerFunc
		want    string
	}{
		{"every figure", script(write{600 * ms, text("a")}, write{800 * ms, text("b")}, write{1000 * ms, text("c")},
			write{1500 * ms, text("d") + finish}, write{1520 * ms, usage + done}),
			`{"ok":true,"status":200,"ttft_ms":600,"first_text_ms":600,"last_token_ms":1500,"gen_ms":920,"total_ms":1520,
			"path_tax":0.394737,"gap_mean_ms":300,"gap_max_ms":500,"chunks_ms":[600,800,1000,1500],"first_byte_ms":600,
			"input_tokens":50,"output_tokens":4,"tokens_estimated":false,"model":"asked","served_model":"served"}`},
		{"role and empty content first", script(write{0, roleOnly + text("")}, write{200 * ms, text("a") + done}),
			`{"ttft_ms":200,"first_byte_ms":0}`},
		{"reasoning before text", script(write{200 * ms, delta(`"reasoning_content":"hm"`)}, write{500 * ms, text("a") + done}),
			`{"ttft_ms":200,"first_text_ms":500}`},
		{"a tool call has no text", script(write{200 * ms, delta(`"tool_calls":[{"function":{"name":"f"}}]`) + done}),
			`{"ttft_ms":200,"first_text_ms":null}`},
		{"usage after the last content", script(write{0, roleOnly}, write{200 * ms, text("a")}, write{220 * ms, text("b") + finish},
			write{320 * ms, usage + done}),
			`{"ttft_ms":200,"last_token_ms":220,"gap_mean_ms":20,"gap_max_ms":20,"total_ms":320}`},
		{"comments and pings first", script(write{0, ": alive\n\n"}, write{50 * ms, "event: ping\ndata: {}\n\ndata: ping\n\ndata:\n\n"},
			write{200 * ms, text("a") + done}),
			`{"ttft_ms":200,"chunks_ms":[200]}`},
		{"an error after status 200", script(write{200 * ms, text("a")}, write{250 * ms, data(`{"error":{"message":"boom"}}`) + done}),
			`{"ok":false,"status":200,"error":"stream","ttft_ms":null,"total_ms":250}`},
		{"an error after the finish reason", script(write{200 * ms, text("a") + finish + data(`{"error":"boom"}`) + done}),
			`{"ok":false,"error":"stream"}`},
		{"closed mid-answer", script(write{200 * ms, text("a")}), `{"ok":false,"error":"truncated"}`},
		{"cut mid-answer", thenCut(script(write{200 * ms, text("a") + `data: {"cho`})), `{"ok":false,"error":"truncated"}`},
		{"no end marker after the finish reason", script(write{200 * ms, text("a") + finish}, write{300 * ms, ""}),
			`{"ok":true,"total_ms":300}`},
		{"held open after the end marker", script(write{200 * ms, text("a") + done}, write{time.Hour, ""}), `{"ok":true,"total_ms":200}`},
		{"several events in a read, CRLF, no space", script(write{200 * ms,
			strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(text("a") + text("b") + text("c") + done)}),
			`{"chunks_ms":[200,200,200]}`},
		{"a character split between reads", script(write{200 * ms, euro[:middle]}, write{210 * ms, euro[middle:] + done}),
			`{"ok":true,"chunks_ms":[210]}`},
		{"a proxy releases the stream at once", script(write{0, ""}, write{900 * ms, roleOnly + strings.Repeat(text("word"), 200) + done}),
			`{"ttft_ms":900,"last_token_ms":900,"gap_max_ms":0,"path_tax":1}`},
		{"gzip", gzipped(false, write{0, roleOnly}, write{200 * ms, text("a")}, write{230 * ms, text("b")}, write{300 * ms, done}),
			`{"chunks_ms":[200,230],"total_ms":300}`},
		{"gzip, a member an event", gzipped(true, write{200 * ms, text("a")}, write{230 * ms, text("b")}, write{300 * ms, done}),
			`{"chunks_ms":[200,230],"total_ms":300}`},
		{"long TTFT and short gaps", script(write{5000 * ms, text("a")}, write{5010 * ms, text("b")}, write{5020 * ms, text("c") + done}),
			`{"ttft_ms":5000,"gap_mean_ms":10,"gap_max_ms":10}`},
		{"one chunk", script(write{200 * ms, text("the whole answer") + finish + done}),
			`{"ok":true,"ttft_ms":200,"last_token_ms":200,"gap_mean_ms":null,"gap_max_ms":null}`},
		{"an event over 64 KiB", script(write{200 * ms, text(strings.Repeat("x", 300<<10)) + done}), `{"ok":true,"chunks_ms":[200]}`},
		{"a header names the fallback", withHeaders(echo, "X-Litellm-Model-Name", "other"), `{"served_model":"other"}`},
		{"a model group names the fallback", withHeaders(echo, "X-Litellm-Model-Group", "other"), `{"served_model":"other"}`},
		{"weaker signs of a fallback", withHeaders(echo, "X-Litellm-Attempted-Fallbacks", "1", "X-Litellm-Model-Id", "d2",
			"X-Litellm-Model-Api-Base", "http://10.0.0.7/private"),
			`{"served_model":"asked","signals":{"fallbacks":"1","deployment":"d2","api_base":"c35181199afe"}}`},
		{"only an echo", echo, `{"served_model":"asked","signals":null,"model_digest":null}`},
		{"a blank model first", script(write{0, data(`{"model":"","choices":[]}`)}, write{200 * ms, text("a") + data(`{"model":""}`) + done}),
			`{"served_model":"served"}`},
		{"no usage", script(write{200 * ms, text("twelve bytes") + done}), `{"input_tokens":9,"output_tokens":3,"tokens_estimated":true}`},
		{"hidden reasoning", script(write{200 * ms, text("a") + data(`{"usage":{"prompt_tokens":9,"completion_tokens":70,`+
			`"prompt_tokens_details":{"cached_tokens":8},"completion_tokens_details":{"reasoning_tokens":64}}}`) + done}),
			`{"input_tokens":9,"cached_tokens":8,"output_tokens":70,"hidden_reasoning_tokens":64}`},
		{"Server-Timing", withHeaders(answer, "Server-Timing", `search;desc="a, b; c";dur=12.5, hit`, "Server-Timing", "search;dur=2,rank;dur=NaN"),
			`{"stages_ms":{"search":14.5}}`},
	}
	for _, c := range cases {
		inBubble(t, c.name, func(t *testing.T) {
			row, failure := clientFor(t, suite.Endpoint{}, c.handler).Send(t.Context(), question)
			checkRow(t, row, c.want)
			if row.OK != (failure == nil) {
				t.Errorf("ok is %v with the failure %v", row.OK, failure)
			}
		})
		inBubble(t, c.name+", under load", func(t *testing.T) {
			row, _ := onALine(t, clientFor(t, suite.Endpoint{}, inTurn(answer, c.handler))).Send(t.Context(), question)
			checkRow(t, row, c.want)
		})
	}
}

func TestBustPromptsDifferFromTheirFirstCharacter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var firsts []string
		client := clientFor(t, suite.Endpoint{}, func(w http.ResponseWriter, r *http.Request) {
			first := readJSON(r)["messages"].([]any)[0].(map[string]any)
			firsts = append(firsts, first["content"].(string))
			answer(w, r)
		})
		probe := suite.Probe{System: "Be brief.", Prompt: "Why?"}
		hashes, prompts := map[string]bool{}, map[string]bool{}
		for range 100 {
			row := mustSend(t, client, probe)
			hashes[row.PromptSHA+row.RequestSHA] = true
		}
		for i, first := range firsts {
			prompts[first[:2]] = true
			if len(first) != len(firsts[0]) || !strings.HasSuffix(first, "Be brief.") || i > 0 && first[0] == firsts[i-1][0] {
				t.Fatalf("request %d starts with %q after %q", i, first, firsts[max(0, i-1)])
			}
		}
		if len(prompts) != 100 || len(hashes) != 1 {
			t.Errorf("got %d starts and %d hashes, want 100 and 1", len(prompts), len(hashes))
		}

		probe.Cache = suite.CacheReuse
		mustSend(t, client, probe)
		if last := firsts[100]; last != "Be brief." {
			t.Errorf("reuse sent %q", last)
		}
	})
}
