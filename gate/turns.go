package gate

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// firstLaterTurn is the number that a reader knows a run's first later turn by.
const firstLaterTurn = 2

// turnMeasurement compares each later turn with itself, since a quick turn that slows hides among the slow ones.
// It returns the gravest, with the chance that any of them looks so. Conversations of two lengths have no turns to match.
func (c comparison) turnMeasurement(m metric.Metric) (measurement, bool) {
	turns := mostTurns(c.current)
	if turns != mostTurns(answers(c.reference...)) {
		return measurement{}, false
	}
	var each []measurement
	for i := range turns {
		if found, measured := c.readAs(m, metric.TurnWait(i), both(metric.TurnWait(i))); measured {
			found.turn = firstLaterTurn + i
			each = append(each, found)
		}
	}
	if len(each) == 0 {
		return measurement{}, false
	}
	if worse := slices.DeleteFunc(slices.Clone(each), func(f measurement) bool { return !f.worse }); len(worse) > 0 {
		gravest := slices.MinFunc(worse, func(a, b measurement) int { return cmp.Compare(a.p, b.p) })
		gravest.p = min(gravest.p*float64(turns), 1)
		return gravest, true
	}
	return slices.MaxFunc(each, func(a, b measurement) int { return cmp.Compare(a.size(), b.size()) }), true
}

func mostTurns(samples []Sample) (turns int) {
	for _, s := range samples {
		turns = max(turns, len(s.Turns))
	}
	return turns
}
