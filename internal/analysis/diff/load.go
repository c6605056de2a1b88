package diff

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
)

// A Load sets the latest load test of each side beside the other's. Both are judged by B's targets.
type Load struct {
	A loadtest.Result `json:"a"`
	B loadtest.Result `json:"b"`
}

// Sweeps reports whether both tests searched for a capacity.
func (l *Load) Sweeps() bool { return l.A.Sweep != "" && l.B.Sweep != "" }

// Steps returns those with the same offered load, as A's and B's.
func (l *Load) Steps() (pairs [][2]loadtest.Step) {
	if l.A.Sheet.Arrivals != l.B.Sheet.Arrivals || l.A.Sheet.Burst != l.B.Sheet.Burst {
		return nil
	}
	for _, a := range l.A.Steps {
		same := func(other loadtest.Step) bool { return other.Rate == a.Rate && other.Concurrency == a.Concurrency }
		if i := slices.IndexFunc(l.B.Steps, same); i >= 0 && !slices.ContainsFunc(pairs, func(p [2]loadtest.Step) bool { return same(p[0]) }) {
			pairs = append(pairs, [2]loadtest.Step{a, l.B.Steps[i]})
		}
	}
	return pairs
}

// compareLoads is nil unless the latest tests are two sweeps or share a load.
func compareLoads(a, b Side) *Load {
	testA, testB := a.latestTest(), b.latestTest()
	if len(testA) == 0 || len(testB) == 0 {
		return nil
	}
	targets := testB[0].Load.LoadTargets
	resultsA, resultsB := resultsOf(testA, targets), resultsOf(testB, targets)
	if len(resultsA) == 0 || len(resultsB) == 0 {
		return nil
	}
	if load := (&Load{resultsA[0], resultsB[0]}); load.Sweeps() || len(load.Steps()) > 0 {
		return load
	}
	return nil
}

func (s Side) latestTest() []ledger.Row {
	for _, round := range slices.Backward(ledger.Rounds(s.Rows)) {
		if round.UnderLoad() {
			return round.Rows
		}
	}
	return nil
}

func resultsOf(rows []ledger.Row, targets gate.LoadTargets) []loadtest.Result {
	var collector loadtest.Collector
	for _, row := range rows {
		row.Load = new(*row.Load)
		row.Load.LoadTargets = targets
		collector.Add(&row)
	}
	return collector.Results()
}
