package progress

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/run"
)

func TestALogGetsEveryTenthRunAndTheLast(t *testing.T) {
	var log strings.Builder
	meter := New(&log)
	meter.Start(run.Attempt{URLs: []string{"u"}, Requests: 13})
	for run := range 13 {
		meter.Advance(ledger.Row{Probe: "p", Run: run, PlannedRuns: 12, OK: true, TTFT: ledger.Some(200.0)})
	}
	meter.Finish()
	want := `Probing u: 13 requests
  p run 0/12: first token after 200 ms
  p run 10/12: first token after 200 ms
  p run 12/12: first token after 200 ms
`
	if diff := cmp.Diff(want, log.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheBarDoesNotCountARateLimitedRequest(t *testing.T) {
	var screen strings.Builder
	meter := &Meter{out: &screen, terminal: true}
	meter.Start(run.Attempt{Requests: 5})
	meter.Advance(ledger.Row{Probe: "p", Status: 429, Error: ledger.ErrorRateLimited})
	meter.Advance(ledger.Row{Probe: "p", OK: true})
	if shown := screen.String(); !strings.Contains(shown, "1/5") || strings.Contains(shown, "2/5") {
		t.Errorf("want the bar at 1/5, got %q", shown)
	}
}

func TestAWarningStaysOneLineOfText(t *testing.T) {
	var log strings.Builder
	New(&log).Warn("odd\n::error::\x1b[2J")
	if got := log.String(); strings.Count(got, "\n") != 1 || strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}
