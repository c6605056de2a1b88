package ledger

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestWhatBecameOfARequest(t *testing.T) {
	for want, rows := range map[metric.Failure][]Row{
		metric.NoFailure:   {{OK: true, Status: 200}},
		metric.Failed:      {{}, {Error: ErrorHTTP, Status: 500}, {Error: ErrorEmpty, Status: 200}, {Error: ErrorRateLimited, Status: 529}, {Error: ErrorOverloaded, Status: 429}},
		metric.TimedOut:    {{Error: ErrorTimeout}, {Error: ErrorIdle, Status: 200}, {Error: ErrorHTTP, Status: 504}},
		metric.RateLimited: {{Status: 429}, {Error: ErrorRateLimited, Status: 200}},
		metric.KeyRefused:  {{Error: ErrorHTTP, Status: 401}},
		metric.NotTakenUp:  {{Error: ErrorCanceled}, {Error: ErrorCanceled, Stopped: StoppedDeadline}, {Error: ErrorResent, Status: 401}},
	} {
		for _, row := range rows {
			if got := row.Failure(); got != want {
				t.Errorf("error %q with status %d is %q, want %q", row.Error, row.Status, got, want)
			}
		}
	}
}
