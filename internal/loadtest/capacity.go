package loadtest

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
)

// AddCapacity gives the gate's view of a sweep's first step what each attempt of the whole sweep found.
// The targets, if they set any, replace those of the rows. Any other round is left as it is.
func AddCapacity(judged *gate.Round, round ledger.Round, targets gate.LoadTargets) {
	if !round.IsSweep() {
		return
	}
	judged.Load.Sweep = sweepOf(round.Rows, false, targets)
	if judged.Second != nil {
		judged.Second.Load.Sweep = sweepOf(round.Rows, true, targets)
	}
}

func sweepOf(rows []ledger.Row, second bool, targets gate.LoadTargets) gate.Sweep {
	var collector Collector
	mix, duration := map[string]int{}, 0.0
	for _, row := range rows {
		if (row.Attempt >= ledger.ConfirmationAttempt) != second {
			continue
		}
		load := *row.Load
		load.LoadTargets = targets.Over(load.LoadTargets)
		row.Load, row.Attempt, duration = &load, 0, load.Duration
		collector.Add(&row)
		if load.Step == 1 && row.TakenUp() {
			mix[row.Probe]++
		}
	}
	results := collector.Results()
	if len(results) == 0 {
		return gate.Sweep{}
	}
	result := results[0]
	terms := sha256.Sum256(fmt.Append(nil, result.Sheet.TTFT, result.Sheet.Percentile, duration, mix))
	sweep := gate.Sweep{Terms: fmt.Sprintf("%x", terms[:6])}
	if result.Capacity != nil {
		sweep.Capacity = *result.Capacity
	}
	// The miss next to the capacity is a narrow one, so on a busy machine it is a higher rate that sets the bound.
	sure := slices.DeleteFunc(slices.Clone(result.Steps), func(s Step) bool { return s.mayBeOurFault(result.Sheet.TTFT) })
	sweep.Missed = bracketOf(sure).missed
	return sweep
}

// mayBeOurFault reports whether the sending machine can explain a miss. Requests that leave late arrive
// in a heap, which adds no more to a wait than they were late by.
func (s *Step) mayBeOurFault(target float64) bool {
	if !s.GeneratorLimited || s.Met == nil || *s.Met {
		return false
	}
	return s.Failed > 0 || s.Judged == nil || *s.Judged-target <= s.Lag.Max
}
