package run

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// spliced returns the rows of a load of 3 requests in each second-long block, up to a number of turns.
func spliced(turns int) (rows []ledger.Row) {
	splices := map[ledger.Arm]*splice{ledger.ArmBase: {side: ledger.ArmBase}, ledger.ArmHead: {side: ledger.ArmHead}}
	for turn := range turns {
		joined := splices[orderOf(turn/2 + 1)[turn%2]]
		joined.begin()
		for run := 1; run <= 3; run++ {
			load := ledger.Load{Step: 1, Rate: 3, Duration: 1000, Planned: 3, Due: float64(300 * run)}
			rows = append(rows, joined.place(ledger.Row{Round: "r", Probe: "p", Run: run, OK: true, TTFT: ledger.Some(5.0), Load: &load}))
		}
	}
	return rows
}

func TestASidesBlocksMakeOneLoadTest(t *testing.T) {
	round := ledger.Rounds(spliced(2 * fewestBlocks))[0]
	probe := round.Probe(round.Probes()[0])
	if round.Ending != ledger.Whole || len(probe.Current.Samples) != 18 || len(probe.Against.Samples) != 18 ||
		probe.Current.Load.Window != 6000 || probe.Against.Load.Window != 6000 {
		t.Errorf("%q, with the head's %+v and the base's %+v", round.Incomplete, probe.Current.Load, probe.Against.Load)
	}
	for turns := 1; turns < 2*fewestBlocks; turns++ {
		if ledger.Rounds(spliced(turns))[0].Ending == ledger.Whole {
			t.Errorf("a load that ended after %d turns counts as whole", turns)
		}
	}
}
