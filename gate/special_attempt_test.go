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
	undecided := inconclusiveFor(gate.ReasonIncomplete)
	holds(t, "nothing looks worse", cutShort(), keptOut)
	holds(t, "a suspect wait", cutShort(waitTimes(1.15)), undecided)
	holds(t, "one failure", cutShort(after(14, fails(metric.Failed))), undecided)
	holds(t, "one failure in a reroute", cutShort(servedBy("m-2"), after(14, fails(metric.Failed))), undecided)

	finished := cutShort(waitTimes(1.15))
	finished.Current.Short = false
	holds(t, "a probe that had finished", finished, keptOut)
}

func TestSpecialCasesOfTheOutlook(t *testing.T) {
	holds(t, "nothing is settled without runs to spare", afterThree(exact(), exact()), withOutlook(gate.Open))

	failing := afterThree(exact(), exactRuns(24, oneIn(2, fails(metric.Failed))))
	failing.Remaining = 6
	lenient := policyWith(func(p *gate.Policy) { p.Bounds = map[metric.Key]gate.Bounds{metric.Errors: {Floor: new(0.6)}} })
	holdsUnder(t, "failures below their floor stop nothing", lenient, failing, not(withOutlook(gate.Failing)))

	holds(t, "a share that is shown needs no more pairs",
		soFarBeside(exactRuns(90), exactRuns(90, oneIn(4, waitTimes(10)))), failingFor(gate.ReasonTail), withOutlook(gate.Settled))
	holds(t, "nor does a gap that an earlier start explains",
		soFarBeside(exactRuns(12, waitPlus(500)), exactRuns(12, gapsTimes(1.3))), passing, withOutlook(gate.Settled))
}

func TestSpecialCasesOfWhatStandsInTheWay(t *testing.T) {
	holds(t, "the base's key is refused", beside(exact(after(29, fails(metric.KeyRefused))), exact()), inconclusiveFor(gate.ReasonKeyRefused))

	firstHalf := func(run int) bool { return run <= 15 }
	limited := beside(exact(when(firstHalf, fails(metric.RateLimited))), exact(after(15, fails(metric.RateLimited))))
	holds(t, "rate limits leave no pair", limited, inconclusiveFor(gate.ReasonRateLimited))

	took := exact()
	took.Cold = 300
	fellBack := changed(took, func(s *gate.Sample) { s.Signals = map[string]string{metric.SignalRoute: "another"} })
	holds(t, "side by side, another route is the change's own doing", beside(took, fellBack), passing)
	fellBack.Model = "n"
	holds(t, "another model may take another route", afterThree(took, fellBack), not(inconclusiveFor(gate.ReasonRefused)))

	late := exact()
	late.Load.Late = true
	holds(t, "a busy machine makes nothing look quicker", afterThree(exact(), late), passing)
}

func TestSpecialCasesOfAnEdit(t *testing.T) {
	in := func(state gate.EditState) condition { return func(r gate.ProbeResult) bool { return r.Edit == state } }
	holds(t, "two addresses got the same request", beside(exact(), exact()), in(gate.Unedited))

	awaiting := policyWith(func(p *gate.Policy) { p.Edits.AwaitBaseline = true })
	interrupted := exact()
	interrupted.Ending = gate.CutShort
	holdsUnder(t, "a new probe works", awaiting, gate.Probe{Current: exact()}, in(gate.EditAwaiting))
	holdsUnder(t, "it was interrupted", awaiting, gate.Probe{Current: interrupted}, in(gate.Unedited))
	holdsUnder(t, "it was not sent", awaiting, gate.Probe{}, in(gate.Unedited))

	unsure := beside(exact(fannedOut(0.05)), exact(fannedOut(-0.05)))
	strict := policyWith(func(p *gate.Policy) { p.RuleOut = 0.1 })
	holdsUnder(t, "a slowdown is not ruled out", strict, unsure, inconclusiveFor(gate.ReasonNotRuledOut))
	strict.Edits.Accepted = true
	holdsUnder(t, "one that is accepted need not be", strict, unsure, passing)
}

func TestWhatFailsHandsItsPartOfAlphaOn(t *testing.T) {
	leastFailing := func(other change) float64 {
		for factor := 1.2; ; factor += 0.005 {
			probe := afterThree(exact(), exact(waitTimes(factor), other))
			if gate.Compare([]gate.Probe{probe}, gate.DefaultOptions()).Probes[0].Metrics[metric.TTFT].Status == gate.Regressed {
				return factor
			}
		}
	}
	if helped, alone := leastFailing(gapsTimes(5)), leastFailing(gapsTimes(1)); helped >= alone {
		t.Errorf("the wait fails from %v beside a slower stream, and from %v alone", helped, alone)
	}
}
