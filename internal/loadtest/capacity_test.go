package loadtest

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
)

// sweptRows have a step for each TTFT, at 10, 20 and 30 requests a second. Only the first is on time.
func sweptRows(lag float64, ttfts ...float64) (rows []ledger.Row) {
	for step, ttft := range ttfts {
		rate := 10 * (step + 1)
		for run := range rate {
			rows = append(rows, ledger.Row{Probe: "a", Run: 100*step + run + 1, OK: true, TTFT: ledger.Some(ttft), Load: &ledger.Load{
				Step: step + 1, Sweep: ledger.SweepSearch, Rate: float64(rate), Duration: 1000, Planned: rate,
				Lag: lag * float64(min(step, 1)), LoadTargets: gate.LoadTargets{TTFT: 300},
			}})
		}
	}
	return rows
}

func TestAClearMissBoundsTheCapacityWhereLateRequestsExplainANarrowOne(t *testing.T) {
	if got := sweepOf(sweptRows(50, 100, 320, 2000), false, gate.LoadTargets{}); got.Capacity != 10 || got.Missed != 30 {
		t.Errorf("got %+v", got)
	}
}

func TestAMissThatLateRequestsExplainBoundsNoCapacity(t *testing.T) {
	for _, c := range []struct{ lag, target, capacity, missed float64 }{
		{lag: 0, capacity: 10, missed: 20},
		{lag: 50, capacity: 10, missed: 20},
		{lag: 250, capacity: 10},
		{lag: 0, target: 900, capacity: 20},
	} {
		rows := sweptRows(c.lag, 100, 500)
		if got := sweepOf(rows, false, gate.LoadTargets{TTFT: c.target}); got.Capacity != c.capacity || got.Missed != c.missed {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
