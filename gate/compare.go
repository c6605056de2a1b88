package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// Compare judges each probe, and gives the gravest of their verdicts as that of
// the check. All the probes of a check belong in one call, because they share
// Options.Alpha. The order of a round's samples does not matter, and the
// arguments are left as they are.
//
// A probe that regressed and has a Confirmation stays a regression unless the
// second attempt could be measured and no longer shows the slowdown.
//
// No probes, or options out of range, are Inconclusive.
func Compare(probes []Probe, options Options) Result {
	result := Result{Verdict: Inconclusive, Probes: make([]ProbeResult, len(probes))}
	if len(probes) == 0 {
		return result
	}
	trials := make([]trial, len(probes))
	for i, probe := range probes {
		trials[i] = newTrial(probe, options)
	}
	poolFailures(trials, func(t trial) *attempt { return t.first })
	poolFailures(trials, func(t trial) *attempt { return t.second })

	var tests []stats.Test
	totalWeight := 0.0
	for _, t := range trials {
		if t.first != nil {
			tests, totalWeight = append(tests, t.first.tests()...), totalWeight+t.first.weight()
		}
	}
	totalWeight = max(totalWeight, 1)
	levels := levels{spent: stats.HolmLevel(tests, totalWeight, options.Alpha), promised: options.Alpha / totalWeight}

	result.Verdict = Pass
	for i, trial := range trials {
		result.Probes[i] = trial.allowForDeadline(trial.judge(levels))
		result.Verdict = graver(result.Verdict, result.Probes[i].Verdict)
	}
	return result
}

// levels say how much of alpha a test gets for each unit of its weight.
type levels struct {
	// spent includes what significant tests hand on to the others.
	spent float64
	// promised is what a test gets when it is the only one to find something.
	promised float64
}

var verdictsByGravity = []Verdict{Pass, Reroute, Inconclusive, Regression}

func graver(a, b Verdict) Verdict {
	return verdictsByGravity[max(slices.Index(verdictsByGravity, a), slices.Index(verdictsByGravity, b))]
}
