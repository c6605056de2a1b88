package budget

import (
	"errors"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// failingFor gathers an hour of requests, one a second, of which nine in ten fail in its last minutes.
func failingFor(minutes, minRequests int) *Requests {
	rule := suite.Alert{Window: 5 * time.Minute, Windows: 2, MinRequests: minRequests}
	requests := NewRequests(suite.Budget{Target: time.Second, Percentile: 95, Alert: rule}, nil)
	for second := range 3600 {
		ok := second < 3600-60*minutes || second%10 == 0 && second < 3300
		requests.AddRow(ledger.Row{Time: time.Date(2026, 3, 1, 9, 0, second, 0, time.UTC), OK: ok, TTFT: ledger.Some(200.0)})
	}
	return requests
}

func TestABudgetIsNotMetWhenMostRequestsFailed(t *testing.T) {
	if _, err := failingFor(50, 20).Evaluate(); !errors.Is(err, ErrMostFailed) {
		t.Errorf("got %v", err)
	}
	if result, err := failingFor(10, 20).Evaluate(); err != nil || result.Verdict != Pass {
		t.Errorf("with a few failures: %s, %v", result.Verdict, err)
	}
}

func TestWindowsOfFailuresFireTheAlert(t *testing.T) {
	if alert, err := failingFor(10, 20).Alert(time.Time{}); err != nil || !alert.Fired || alert.Streak.Failed != 570 {
		t.Errorf("got %+v, %v", alert.Streak, err)
	}
	if _, err := failingFor(50, 10_000).Alert(time.Time{}); !errors.Is(err, ErrMostFailed) {
		t.Errorf("with a rule that cannot fire: %v", err)
	}
}
