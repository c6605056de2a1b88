package gate_test

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestSpecialCasesOfASecondAttempt(t *testing.T) {
	twice := func(first, second gate.Round) gate.Probe {
		first.Second = &second
		return afterThree(exact(), first)
	}
	holds(t, "it need not beat the odds again", twice(exact(waitTimes(2)), exact(waitTimes(1.22))), failingFor(gate.ReasonWait))
	holds(t, "too few answers clear no failures",
		twice(exact(oneIn(3, fails(metric.Failed))), exact(after(9, fails(metric.RateLimited)))), failingFor(gate.ReasonErrors))
}

func TestSpecialCasesOfARoundOutOfTime(t *testing.T) {
	cutShort := func(changes ...change) gate.Probe {
		round := exactRuns(15, changes...)
		round.Ending, round.Short = gate.OutOfTime, true
		return afterThree(exact(), round)
	}
	undecided := func(r gate.ProbeResult) bool {
		return r.Verdict == gate.Inconclusive && r.Reason == gate.ReasonIncomplete
	}
	holds(t, "nothing looks worse", cutShort(), keptOut)
	holds(t, "a suspect wait", cutShort(waitTimes(1.15)), undecided)
	holds(t, "one failure", cutShort(after(14, fails(metric.Failed))), undecided)
}
