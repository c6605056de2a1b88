package action

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestANightThatHangsOpensItsIssueByTheDeadline(t *testing.T) {
	for _, c := range []struct {
		input, inSuite string
		want           time.Duration
	}{
		{"", "", 45 * time.Minute}, {"", "[gate]\ndeadline = '20m'", 20 * time.Minute},
		{"10 min", "[gate]\ndeadline = '20m'", 10 * time.Minute},
	} {
		testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
			var hangs atomic.Bool
			endpoint := upstream.New(upstream.Config{Chunks: 1, TTFT: usual})
			w := timedWorkflow(t, network)
			url := w.endpoint(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
				if !hangs.Load() {
					endpoint.ServeHTTP(response, request)
					return
				}
				_, _ = io.Copy(io.Discard, request.Body)
				<-request.Context().Done()
			}))
			testkit.WriteFile(w, suiteFile, "[endpoint]\nurl = '"+url+"'\nmodel = 'm'\ntimeout = '2h'\n"+c.inSuite)
			w.step(with{"mode": "record"}).want(exit.OK, "recorded")

			w.onMain("schedule")
			hangs.Store(true)
			start := time.Now()
			w.step(with{"deadline": c.input}).want(exit.Inconclusive, "inconclusive")
			if took := time.Since(start).Round(time.Minute); took != c.want {
				t.Errorf("%+v: the step took %s", c, took)
			}
			testkit.WantIn(t, w.onlyIssue().Body, "deadline")
		})
	}
}
