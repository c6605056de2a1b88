package gate_test

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestSpecialCasesOfThePathTax(t *testing.T) {
	// On a shared CPU both phases move together, too far for TTFT alone to show much.
	onSharedCPU := func(always change, now ...change) gate.Probe {
		probe := gate.Probe{Current: exact(always, all(now...))}
		for _, factor := range []float64{0.6, 1.7, 1, 0.75, 1.3} {
			probe.Baseline = append(probe.Baseline, exact(always, allSlower(factor)))
		}
		return probe
	}
	taxed := withStatus(metric.PathTax, gate.Regressed)
	holds(t, "a hop shows where the phases drift together", onSharedCPU(all(), waitTimes(2)), taxed)
	holds(t, "also on a fast day", onSharedCPU(all(), allSlower(0.85), waitTimes(2.3)), taxed)
	holds(t, "a shorter answer is no hop", onSharedCPU(all(), ofTokens(11), waitTimes(1.2)), passing)
	holds(t, "nor is timer noise", onSharedCPU(waitTimes(0.005), waitTimes(3)), passing)
	holds(t, "an answer that takes no time has no tax", onSharedCPU(gapsTimes(0.01), waitTimes(2)), withStatus(metric.PathTax, gate.Same))
	holds(t, "a longer wait alone is tested once", afterThree(exact(), exact(waitTimes(3))), repeatingTTFT(metric.PathTax))
}

func TestSpecialCasesOfChunkSize(t *testing.T) {
	holds(t, "slightly larger chunks", beside(exact(), exact(cutInto(35))), passing)
	holds(t, "larger chunks of a longer answer", afterThree(exact(), exact(ofTokens(81), cutInto(21))), passing)

	slow, unmoved := exact(gapsTimes(4)), withStatus(metric.Stall, gate.Same)
	holds(t, "one batch is larger than the rest", beside(slow, changed(slow, cutInto(11), pauseOf(750))), unmoved)
	holds(t, "larger batches are no shorter pause", beside(slow, changed(slow, cutInto(11))), unmoved)
}

func TestSpecialCasesOfABufferThatComes(t *testing.T) {
	buffering, waiting := failingFor(gate.ReasonBuffering), failingFor(gate.ReasonWait)
	inFourBursts := func(s *gate.Sample) { s.Bursts, s.Stall = 4, new(*s.Gen/3) }
	holds(t, "a burst is no faster stream", afterThree(exact(), exact(buffered)), withStatus(metric.Gap, gate.Same))
	holds(t, "batches that move time into the wait", afterThree(exact(), exact(gapsTimes(0.7), cutInto(4), waitPlus(300))), buffering)
	holds(t, "a long wait before the same stream", afterThree(exact(), exact(waitTimes(8))), waiting)
	holds(t, "a long wait before a short answer", afterThree(exact(), exact(ofTokens(5), waitTimes(3))), waiting)
	instant := exact(ofTokens(11), gapsTimes(0.06))
	holds(t, "an answer that never streamed", afterThree(instant, changed(instant, gapsTimes(0.1), waitTimes(3))), waiting)
	holds(t, "larger chunks beside a longer wait", afterThree(exact(), exact(cutInto(6), waitPlus(300))), waiting)
	holds(t, "a wait of far more than one batch", afterThree(exact(), exact(inFourBursts, waitPlus(2000))), waiting)
}

func TestSpecialCasesOfABufferThatGoes(t *testing.T) {
	slower := failingFor(gate.ReasonGeneration)
	inTwoBursts := exact(waitPlus(500), gapsTimes(0.5), pauseOf(500), func(s *gate.Sample) { s.Bursts = 2 })
	holds(t, "the first batch no longer waits", afterThree(inTwoBursts, exact()), passing)
	holds(t, "that excuses only the time that it saves", afterThree(inTwoBursts, exact(gapsTimes(1.5))), slower)
	holds(t, "every token comes sooner", afterThree(exact(waitPlus(1000)), exact(gapsTimes(1.9))), passing)
	holds(t, "not those of a shorter answer", afterThree(exact(waitPlus(1000)), exact(gapsTimes(3), ofTokens(21))), slower)
	holds(t, "nor those after a long pause", afterThree(exact(waitPlus(200)), exact(pauseOf(800))), failingFor(gate.ReasonStall))
	holds(t, "a long wait excuses no slower stream", afterThree(exact(waitPlus(6000)), exact(waitPlus(6000), gapsTimes(2))), slower)
	holds(t, "a stream must end when the burst did", afterThree(exact(buffered), exact(gapsTimes(3))), withStatus(metric.Gap, gate.Regressed))
}

func TestSpecialCasesOfLength(t *testing.T) {
	holds(t, "reasoning is no longer answer",
		afterThree(exact(thinking(5)), exact(thinking(100))), withStatus(metric.Total, gate.Regressed))
	holds(t, "a short answer that lingers still ends sooner", beside(exact(), exact(ofTokens(21), endPlus(400))), passing)
	holds(t, "the end of a burst is its start", afterThree(exact(buffered), exact(buffered)), repeatingTTFT(metric.Total))
}

func TestSpecialCasesOfTheTails(t *testing.T) {
	tail, twoSpeeds := failingFor(gate.ReasonTail), exact(after(18, waitTimes(2.5)))
	holds(t, "a spell of a few", afterThree(exact(), exact(after(26, waitTimes(2.5)))), passing)
	holds(t, "a spell of more", afterThree(exact(), exact(after(22, waitTimes(2.5)))), tail)
	nearly := exact(after(27, waitTimes(2)))
	holds(t, "unless the baseline's come near it", afterThree(nearly, exact(after(22, waitTimes(2.4)))), passing)
	holds(t, "a long tail that grows", afterThree(exact(oneIn(3, waitTimes(4))), exact(oneIn(3, waitTimes(20)))), tail)
	holds(t, "a long tail that drifts with the rest", afterThree(twoSpeeds, changed(twoSpeeds, waitTimes(1.15))), passing)
	holds(t, "a failure is beyond every line",
		afterThree(exact(), exact(after(22, waitTimes(5)), after(27, fails(metric.Failed)))), tail)

	brisk := exact(gapsTimes(0.1))
	holds(t, "slow gaps in some short answers", afterThree(brisk, changed(brisk, oneIn(3, gapsTimes(2.5)))), tail)
	holds(t, "a pause in some answers", afterThree(exact(), exact(oneIn(3, pauseOf(400)))), tail)
	thoughtful := exact(thinking(5), func(s *gate.Sample) { s.TextBytes = new(160.0) })
	lateText := func(s *gate.Sample) { s.FirstText = new(1400.0) }
	holds(t, "late text in some answers", afterThree(thoughtful, changed(thoughtful, oneIn(3, lateText))), tail)
}

func TestSpecialCasesOfTheCause(t *testing.T) {
	holds(t, "some end far later than the rest",
		afterThree(exact(), exact(endPlus(700), oneIn(3, endPlus(3000)))), failingFor(gate.ReasonTail))
	holds(t, "a pause grows a little, and alone", beside(exact(), exact(pauseOf(55))), failingFor(gate.ReasonStall))
}

func TestAnswersThatWereHeldBackHideNoSlowerStream(t *testing.T) {
	slower := exactRuns(12, oneIn(2, gapsTimes(1.9)))
	holds(t, "half are slower", afterThree(exact(), slower), withStatus(metric.Gap, gate.Regressed))
	holds(t, "and one of those came at once", afterThree(exact(), changed(slower, oneIn(12, buffered))), withStatus(metric.Gap, gate.Regressed))
}
