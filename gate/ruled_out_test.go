package gate_test

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func rulingOut(slowdown float64) gate.Policy {
	policy := gate.DefaultOptions()
	policy.RuleOut = slowdown
	return policy
}

func bounded(key metric.Key, bounds gate.Bounds) gate.Policy {
	policy := gate.DefaultOptions()
	policy.Bounds = map[metric.Key]gate.Bounds{key: bounds}
	return policy
}

func TestWhatAPassRulesOutIsSeldomTrue(t *testing.T) {
	t.Parallel()
	const slowdown, trials = 1.2, 200
	e, wrong := noisy(70), 0
	for range trials {
		result := gate.Compare([]gate.Probe{e.probe(3, waitTimes(slowdown))}, gate.DefaultOptions()).Probes[0]
		if result.Verdict == gate.Pass && result.RuledOut[metric.TTFT] < slowdown {
			wrong++
		}
	}
	if wrong > trials/20 {
		t.Errorf("%d of %d checks ruled out the slowdown that they met", wrong, trials)
	}
}

func TestRuleOut(t *testing.T) {
	t.Parallel()
	e := quiet(71)
	young := e.probe(1)
	got := expectUnder(t, rulingOut(0.15), young, gate.Inconclusive, gate.ReasonNotRuledOut, "time to first token", "15%")
	if got.RuledOut[metric.TTFT] <= 1.15 || got.Outlook != gate.Open {
		t.Errorf("ruled out %v, with the outlook %v", got.RuledOut, got.Outlook)
	}
	expectUnder(t, rulingOut(0.6), young, gate.Pass, "")
	expectUnder(t, rulingOut(0.15), e.probe(1, waitTimes(3)), gate.Regression, gate.ReasonWait)

	expectUnder(t, rulingOut(0.15), e.paired(), gate.Pass, "")
	expectUnder(t, rulingOut(0.15), e.paired(largerChunks), gate.Pass, "")
	e.within = 0.6
	expectUnder(t, rulingOut(0.15), e.paired(), gate.Inconclusive, gate.ReasonNotRuledOut)

	lax := rulingOut(0.15)
	lax.Tolerances = map[string]float64{young.Name: 1}
	expectUnder(t, lax, young, gate.Pass, "")
}

func TestTheControlRulesOutNoSlowdownThatWasMeasured(t *testing.T) {
	t.Parallel()
	same := expect(t, afterThree(behind(300, 220), behind(300, 220)), gate.Pass, "")
	longerPath := expect(t, afterThree(behind(300, 220), behind(360, 280)), gate.Pass, "")
	if same.RuledOut[metric.TTFT] > 1.1 || longerPath.RuledOut[metric.TTFT] < 1.2 {
		t.Errorf("ruled out %v, and on a longer path %v", same.RuledOut, longerPath.RuledOut)
	}
}

func TestAMetricHasItsOwnBounds(t *testing.T) {
	t.Parallel()
	e := quiet(72)
	gateway := gate.Probe{Baseline: e.rounds(3, waitTimes(1.4/300)), Current: e.round(waitTimes(5.6 / 300))}
	expect(t, gateway, gate.Pass, "")
	expectUnder(t, bounded(metric.TTFT, gate.Bounds{Floor: new(1.0)}), gateway, gate.Regression, gate.ReasonWait)

	lax := bounded(metric.TTFT, gate.Bounds{Tolerance: new(2.0)})
	expectUnder(t, lax, afterThree(behind(300, 220), behind(450, 220)), gate.Pass, "")
	expectUnder(t, lax, e.probe(3, gapsTimes(1.8)), gate.Regression, gate.ReasonGeneration)

	strict := bounded(metric.TTFT, gate.Bounds{Tolerance: new(0.02)})
	slightly := beside(exact(), exact(waitTimes(1.06)))
	slightly.Name = "p"
	expect(t, slightly, gate.Pass, "")
	expectUnder(t, strict, slightly, gate.Regression, gate.ReasonWait)
	strict.Tolerances = map[string]float64{"p": 0.5}
	expectUnder(t, strict, slightly, gate.Pass, "")

	failing := e.probe(3, oneIn(3, fails(metric.Failed)))
	expectUnder(t, bounded(metric.Errors, gate.Bounds{Floor: new(0.2)}), failing, gate.Regression, gate.ReasonErrors)
	expectUnder(t, bounded(metric.Errors, gate.Bounds{Floor: new(0.4)}), failing, gate.Pass, "")
}
