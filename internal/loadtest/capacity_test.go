package loadtest

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
)

func TestAMissThatLateRequestsExplainBoundsNoCapacity(t *testing.T) {
	for _, c := range []struct{ lag, target, capacity, missed float64 }{
		{lag: 0, capacity: 10, missed: 20},
		{lag: 50, capacity: 10, missed: 20},
		{lag: 250, capacity: 10},
		{lag: 0, target: 900, capacity: 20},
	} {
		var rows []ledger.Row
		for step, ttft := range []float64{100, 500} {
			rate := 10 * (step + 1)
			for run := range rate {
				rows = append(rows, ledger.Row{Probe: "a", Run: 100*step + run + 1, OK: true, TTFT: ledger.Some(ttft), Load: &ledger.Load{
					Step: step + 1, Sweep: ledger.SweepSearch, Rate: float64(rate), Duration: 1000, Planned: rate,
					Lag: c.lag * float64(step), LoadTargets: gate.LoadTargets{TTFT: 300},
				}})
			}
		}
		if got := sweepOf(rows, false, gate.LoadTargets{TTFT: c.target}); got.Capacity != c.capacity || got.Missed != c.missed {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
