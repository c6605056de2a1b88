package gate_test

import (
	"math"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// soFarBeside is a check side by side that could go on to 120 pairs.
func soFarBeside(base, head gate.Round) gate.Probe {
	return gate.Probe{Against: &base, Current: head, MostRuns: 120, Remaining: 120 - len(head.Samples)}
}

func TestWhenSideBySideStops(t *testing.T) {
	t.Parallel()
	e := quiet(3)
	e.between, e.runs = 0, 12
	rising := func(s *gate.Sample) { s.TTFT *= math.Exp(0.08 * float64(s.Run)) }
	falling := func(s *gate.Sample) { s.TTFT *= math.Exp(0.08 * float64(13-s.Run)) }
	quick := func(s *gate.Sample) { s.TTFT /= 200 }
	for name, c := range map[string]struct {
		probe   gate.Probe
		outlook gate.Outlook
		verdict gate.Verdict
	}{
		"15% is ruled out":        {soFarBeside(exactRuns(12), exactRuns(12)), gate.Settled, gate.Pass},
		"it is not yet":           {soFarBeside(exactRuns(12, rising), exactRuns(12, falling)), gate.Open, gate.Pass},
		"the floor is ruled out":  {soFarBeside(exactRuns(12, rising, quick), exactRuns(12, falling, quick)), gate.Settled, gate.Pass},
		"a slowdown is shown":     {soFarBeside(e.round(), e.round(waitTimes(1.6))), gate.Settled, gate.Regression},
		"some requests are slow":  {soFarBeside(exactRuns(12), exactRuns(12, oneIn(4, waitTimes(5)))), gate.Open, gate.Pass},
		"one request failed":      {soFarBeside(exactRuns(12), exactRuns(12, oneIn(12, fails(metric.Failed)))), gate.Open, gate.Pass},
		"and none in many more":   {soFarBeside(exactRuns(40), exactRuns(40, oneIn(40, fails(metric.Failed)))), gate.Settled, gate.Pass},
		"a third of them do fail": {soFarBeside(exactRuns(48), exactRuns(48, oneIn(3, fails(metric.Failed)))), gate.Failing, gate.Regression},
	} {
		got := gate.Compare([]gate.Probe{c.probe}, gate.DefaultOptions()).Probes[0]
		if got.Outlook != c.outlook || got.Verdict != c.verdict {
			t.Errorf("%s: got a %s with outlook %d, want a %s with %d", name, got.Verdict, got.Outlook, c.verdict, c.outlook)
		}
	}
}

func TestTheBoundaryFollowsThePlanAndNotTheLook(t *testing.T) {
	t.Parallel()
	pOf := func(most, remaining int) float64 {
		probe := quiet(5).paired(waitTimes(1.1))
		probe.MostRuns, probe.Remaining = most, remaining
		return gate.Compare([]gate.Probe{probe}, gate.DefaultOptions()).Probes[0].Metrics[metric.TTFT].P
	}
	if live, stored, shorter := pOf(120, 90), pOf(120, 0), pOf(30, 0); live != stored || shorter >= stored {
		t.Errorf("p is %v at a look, %v when stored, and %v with fewer looks", live, stored, shorter)
	}
}

func TestAStartIsOneUnitOfNoise(t *testing.T) {
	t.Parallel()
	const size = 50
	e := quiet(6)
	e.between, e.runs = 0, 6*size
	inBlocks := func(s *gate.Sample) { s.Block = 1 + (s.Run-1)/size }
	turns := func(changes ...change) gate.Probe {
		return beside(e.round(inBlocks), e.round(append(changes, inBlocks)...))
	}
	for reason, unlucky := range map[gate.Reason]change{
		gate.ReasonWait:   all(waitTimes(0.95), after(2*size, waitTimes(1.4))), // Two starts are quicker, and four slower.
		gate.ReasonErrors: after(5*size, oneIn(2, fails(metric.Failed))),
	} {
		expect(t, beside(e.round(), e.round(unlucky)), gate.Regression, reason)
		expect(t, turns(unlucky), gate.Pass, "")
	}
	expect(t, turns(waitTimes(1.3)), gate.Regression, gate.ReasonWait)
	expect(t, turns(oneIn(5, fails(metric.Failed))), gate.Regression, gate.ReasonErrors)

	// Under load the two sides need not number their requests alike.
	renumbered := turns(waitTimes(1.3))
	renumbered.Current = changed(renumbered.Current, func(s *gate.Sample) { s.Run += 1000 })
	expect(t, renumbered, gate.Regression, gate.ReasonWait)

	e.runs = (gate.MinBlocks - 1) * size
	expect(t, turns(), gate.Inconclusive, gate.ReasonTooFewRuns, "3 pairs of turns")
}

func TestRuleOutSaysHowLongToSample(t *testing.T) {
	t.Parallel()
	outlook := func(scatter, ruleOut float64) gate.Outlook {
		rising := func(s *gate.Sample) { s.TTFT *= math.Exp(scatter * float64(s.Run)) }
		falling := func(s *gate.Sample) { s.TTFT *= math.Exp(scatter * float64(13-s.Run)) }
		policy := gate.DefaultOptions()
		policy.RuleOut = ruleOut
		return gate.Compare([]gate.Probe{soFarBeside(exactRuns(12, rising), exactRuns(12, falling))}, policy).Probes[0].Outlook
	}
	if outlook(0.08, 0) != gate.Open || outlook(0.08, 0.5) != gate.Settled {
		t.Error("want a scattered probe to go on, unless 50% is all that it has to rule out")
	}
	if outlook(0.02, 0) != gate.Settled || outlook(0.02, 0.03) != gate.Open {
		t.Error("want a calm probe to stop, unless it has to rule out 3%")
	}
}
