package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAskStreamsAnAnswerInTheCallersTrace(t *testing.T) {
	llama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), `"content":"When does`) {
			t.Errorf("the prompt does not start with the question, so its start would be cached: %s", body)
		}
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Five days."}}]}`, "\n\n", `data: {"timings":{"prompt_n":9,"prompt_ms":0}}`, "\n\ndata: [DONE]\n\n")
	}))
	defer llama.Close()
	path := filepath.Join(t.TempDir(), "traces.jsonl")
	provider, err := newTracerProvider(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	request := httptest.NewRequest(http.MethodPost, "/ask", strings.NewReader(`{"question":"When does a refund reach the card?"}`))
	request.Header.Set("Traceparent", "00-"+strings.Repeat("ff", 16)+"-"+strings.Repeat("01", 8)+"-01")
	response := httptest.NewRecorder()
	service{tracer: provider.Tracer("rag"), llamaURL: llama.URL}.ask(response, request)
	if err := provider.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}

	stream := response.Body.String()
	if !strings.HasPrefix(stream, "event: sources\ndata: [\""+notes[0]) || !strings.HasSuffix(stream, "{\"text\":\"Five days.\"}\n\nevent: done\ndata: {}\n\n") {
		t.Errorf("stream = %q", stream)
	}
	traces, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if spans := strings.Count(string(traces), `"/////////////////////w=="`); spans != 7 {
		t.Errorf("%d spans are in the caller's trace, want 7", spans)
	}
	for _, event := range []string{"enqueue", "scheduled", "first_token", "edge_flush"} {
		if !strings.Contains(string(traces), `"`+event+`"`) {
			t.Errorf("no %s event", event)
		}
	}
}
