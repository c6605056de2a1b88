package export

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const route = "/services/T0/B0/PRIVATE"

// answering serves the statuses in turn, and the last one from then on. Each answer quotes the address.
func answering(t *testing.T, header http.Header, statuses ...int) (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	return testkit.OnLoopback(t.Cleanup)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != `{"text":"hello"}` || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("got %s as %s", body, r.Header.Get("Content-Type"))
		}
		for name := range header {
			w.Header().Set(name, header.Get(name))
		}
		w.WriteHeader(statuses[min(int(requests.Add(1)), len(statuses))-1])
		_, _ = io.WriteString(w, r.URL.Path)
	})) + route, requests
}

func TestABusyServerIsAskedAgain(t *testing.T) {
	t.Parallel()
	address, requests := answering(t, nil, http.StatusTooManyRequests, http.StatusOK)
	if err := PostMessage(t.Context(), address, render.Document{Headline: "hello"}); err != nil || requests.Load() != 2 {
		t.Errorf("%v after %d requests", err, requests.Load())
	}
}

func TestAFailedPostNamesNoPartOfTheAddress(t *testing.T) {
	t.Parallel()
	refusing, refusals := answering(t, nil, http.StatusNotFound)
	moved, redirects := answering(t, http.Header{"Location": {route + "2"}}, http.StatusFound, http.StatusOK)
	busy, waits := answering(t, http.Header{"Retry-After": {"600"}}, http.StatusServiceUnavailable)
	dropping := testkit.OnLoopback(t.Cleanup)(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for address, want := range map[string]string{
		refusing: "404 Not Found", moved: "302 Found", busy: "503", dropping + route: "ended without an answer",
		strings.TrimPrefix(refusing, "http://"): "must be a URL", refusing + "%zz": "must be a URL",
	} {
		err := PostMessage(t.Context(), address, render.Document{Headline: "hello"})
		testkit.WantError(t, err, want)
		testkit.WantNotIn(t, err.Error(), "PRIVATE", "127.0.0.1")
	}
	if refusals.Load()+redirects.Load()+waits.Load() != 3 {
		t.Errorf("%d, %d and %d requests, want one each", refusals.Load(), redirects.Load(), waits.Load())
	}
}

func TestASilentCollectorIsLeftAtTheTimeout(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer server.Close()
	to := OTLP{Given: server.URL, Getenv: testkit.Env(map[string]string{"OTEL_EXPORTER_OTLP_TIMEOUT": "50"})}
	_, err := to.Push(t.Context(), someGauges, new(Requests))
	testkit.WantError(t, err, "no answer within 50ms")
}
