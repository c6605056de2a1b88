package gate_test

import (
	"math"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestHowFailuresCountInOtherMetrics(t *testing.T) {
	failed := fails(metric.Failed)
	holds(t, "they are not also called slow", beside(exact(fannedOut(0.04)), exact(fannedOut(0.04), after(16, failed))),
		withStatus(metric.TTFT, gate.Regressed), saying(finding.Failing{}))
	holds(t, "they count as the slowest", afterThree(exact(fannedOut(0.02)), exact(fannedOut(0.02), after(17, failed))),
		func(r gate.ProbeResult) bool { return r.Metrics[metric.TTFT].Adjusted != nil })
	holds(t, "until most fail", afterThree(exact(fannedOut(0.02)), exact(fannedOut(0.02), after(12, failed))),
		func(r gate.ProbeResult) bool { return r.Metrics[metric.TTFT].Adjusted == nil })
	holds(t, "they join the slow requests", afterThree(exact(), exact(after(22, waitTimes(5)), after(26, failed))),
		func(r gate.ProbeResult) bool { return r.Metrics[metric.TTFTTail].Current > 0.25 })
	holds(t, "but make no slow ones", afterThree(exact(), exact(after(20, failed))), withStatus(metric.TTFTTail, gate.Same))

	early := when(func(run int) bool { return run <= 7 }, failed)
	holds(t, "side by side, the base's count for the head", beside(exact(early), exact(after(19, failed))), passing)

	flaky := exact(oneIn(10, failed))
	holds(t, "the usual ones are the baseline's", afterThree(flaky, flaky), func(r gate.ProbeResult) bool { return r.Metrics[metric.Errors].Baseline == 0.1 })
	outage := gate.Probe{Baseline: []gate.Round{exact(), exact(), exact(), exact(after(10, failed)), exact()}, Current: exact()}
	holds(t, "one round's outage is no part of the baseline's", outage, func(r gate.ProbeResult) bool { return r.Metrics[metric.Errors].Baseline == 0 })
}

func TestFailuresOfOneStartComeTogether(t *testing.T) {
	inBlocks := func(s *gate.Sample) { s.Block = 1 + (s.Run-1)/8 }
	base, head := exactRuns(64, inBlocks), exactRuns(64, after(48, fails(metric.Failed)), inBlocks)
	holds(t, "two of eight starts", beside(base, head), withStatus(metric.Errors, gate.Suspect))
}

func TestAProbeAloneSharesNoChanceWithItsEndpoint(t *testing.T) {
	failing, healthy := afterThree(exact(), exact(after(25, fails(metric.Failed)))), afterThree(exact(), exactRuns(300))
	chance := func(probes ...gate.Probe) float64 {
		return gate.Compare(probes, gate.DefaultOptions()).Probes[0].Metrics[metric.Errors].P
	}
	if alone, pooled := chance(failing), chance(failing, healthy); math.Abs(2*alone/pooled-1) > 0.01 {
		t.Errorf("alone %v, and beside another %v", alone, pooled)
	}
}

// inTurn sends so many prompts, one after another, of which the first is 1.
func inTurn(prompts int) change { return func(s *gate.Sample) { s.Line = 1 + (s.Run-1)%prompts } }

func onPrompts(lines []int, changes ...change) change {
	return func(s *gate.Sample) {
		if slices.Contains(lines, s.Line) {
			all(changes...)(s)
		}
	}
}

func TestSpecialCasesOfSeveralPrompts(t *testing.T) {
	naming := func(lines ...int) condition {
		return func(r gate.ProbeResult) bool { return slices.Equal(r.SlowerPrompts, lines) }
	}
	usual := exact(inTurn(5))
	once := changed(usual, onPrompts([]int{1}, waitTimes(5)))
	holds(t, "each is held to its slowest round",
		gate.Probe{Baseline: []gate.Round{usual, once}, Current: changed(usual, onPrompts([]int{1, 2, 3}, waitTimes(5)))}, naming(2, 3))

	smooth := changed(usual, pauseOf(0.5))
	holds(t, "however short its pauses were", afterThree(smooth, changed(smooth, onPrompts([]int{1, 2}, pauseOf(5000)))), naming(1, 2))

	holds(t, "new ones are no slowdown",
		afterThree(exact(inTurn(10)), exact(inTurn(30), after(10, waitTimes(3)))), passing, withStatus(metric.TTFT, gate.Same))
	holds(t, "unless too few are shared",
		afterThree(exact(func(s *gate.Sample) { s.Line = 100 + s.Run }), exact(inTurn(30), after(20, waitTimes(10)))), withStatus(metric.TTFTTail, gate.Regressed))
}

func TestSpecialCasesOfTurns(t *testing.T) {
	turns := func(waits ...float64) change { return func(s *gate.Sample) { s.Turns = waits } }
	holds(t, "conversations of two lengths", beside(exact(turns(100, 100)), exact(turns(900, 100, 100))), passing)
	holds(t, "a turn may vary by half", beside(exact(turns(100, 100)), exact(turns(140, 100))), passing)
	holds(t, "a large ratio below the floor hides no other turn",
		beside(exact(turns(2, 100)), exact(turns(12, 300))), withStatus(metric.Turn, gate.Regressed))
}

func TestSpecialCasesOfWhatIsShown(t *testing.T) {
	holds(t, "the time for each token, where chunks grew", afterThree(exact(), exact(largerChunks, gapsTimes(1.6))), saying(finding.PerToken{}))
	holds(t, "no first text without an earlier one",
		afterThree(exact(func(s *gate.Sample) { s.TextBytes = new(0.0) }), exact(thinking(0))), withStatus(metric.FirstText, gate.Unmeasured))
	holds(t, "an echo of a suspect wait", afterThree(exact(thinking(0)), exact(waitTimes(1.15), thinking(0))), withStatus(metric.FirstText, gate.Suspect))
	holds(t, "fewer tokens are no recount without chunks", afterThree(exact(plain, counting(82)), exact(plain, counting(41))),
		func(r gate.ProbeResult) bool { return r.Counts[metric.OutputTokenCount].Baseline == 82 })
	holds(t, "a pass rules out what was tested", afterThree(exact(), exact(ofTokens(61))),
		func(r gate.ProbeResult) bool { return r.RuledOut[metric.Total] < r.Metrics[metric.Total].Ratio })

	crept := gate.Probe{Baseline: waitsAt(1, 1, 1, 1, 1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.5, 1.6, 1.6, 1.6), Current: exact(waitTimes(1.65))}
	holds(t, "a creep, by the first rounds", crept, failingFor(gate.ReasonCreep), func(r gate.ProbeResult) bool {
		_, hasErrors := r.Shown()[metric.Errors]
		return r.Shown()[metric.TTFT].Baseline == 300 && !hasErrors
	})
}

func counting(tokens int) change { return func(s *gate.Sample) { s.OutputTokens = tokens } }

func TestAFigureThatOnlyFailuresFillIsStillFinite(t *testing.T) {
	timedHangUp := when(func(run int) bool { return run <= 3 }, func(s *gate.Sample) { s.App.HangUp = new(5.0) })
	probe := afterThree(exact(timedHangUp, after(27, fails(metric.Failed))), exact(func(s *gate.Sample) { s.App.HangUp = new(5.0) }))
	expect(t, probe, gate.Pass, "")
}
