package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Stage is a duration that the server reported. It is Compared where the reference has it too.
type Stage struct {
	finding.Stage
	Compared bool
}

// allStages returns the server's own timings in the first or second attempt, the one that grew most first.
func (t trial) allStages(second bool) []Stage {
	var stages []Stage
	current := t.Current.attempt(second).Stages
	for _, name := range slices.Sorted(maps.Keys(current)) {
		stage := Stage{Stage: finding.Stage{Name: name, Change: finding.Change{Now: current[name]}}}
		var medians []float64
		for _, round := range t.referenceRounds(second) {
			if ms, reported := round.Stages[name]; reported {
				medians = append(medians, ms)
			}
		}
		if len(medians) > 0 {
			stage.Before, stage.Compared = stats.Median(medians), true
		}
		stages = append(stages, stage)
	}
	slices.SortStableFunc(stages, func(a, b Stage) int { return cmp.Compare(b.Now-b.Before, a.Now-a.Before) })
	return stages
}
