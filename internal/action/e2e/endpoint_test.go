package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// An endpoint is scripted, and can be made far slower than a busy machine makes it.
type endpoint struct {
	url   string
	slow  atomic.Bool
	first atomic.Pointer[time.Time]
}

func newEndpoint(t *testing.T) *endpoint {
	e := new(endpoint)
	usual, slow := upstream.New(upstream.Config{TTFT: 50 * time.Millisecond, Chunks: 1}), upstream.New(upstream.Config{TTFT: 400 * time.Millisecond, Chunks: 1})
	e.url = testkit.OnLoopback(t.Cleanup)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e.first.CompareAndSwap(nil, new(time.Now()))
		if e.slow.Load() {
			slow.ServeHTTP(w, r)
		} else {
			usual.ServeHTTP(w, r)
		}
	})) + "/v1"
	return e
}

func (e *endpoint) suite() string {
	return "[endpoint]\nurl = \"" + e.url + "\"\nmodel = \"sim\"\n[gate]\nruns = 10\ntolerance = 1.0\n" +
		"[[probe]]\nname = \"short, cached\"\nprompt = \"Hello\"\n"
}

func (e *endpoint) wantFirstRequestSoonAfter(t *testing.T, started time.Time) {
	t.Helper()
	if e.first.Load() == nil {
		t.Fatal("no request arrived")
	}
	took := e.first.Load().Sub(started).Round(time.Millisecond)
	t.Log("the first request arrived after", took)
	if took > startLimit {
		t.Errorf("that is over %s", startLimit)
	}
}
