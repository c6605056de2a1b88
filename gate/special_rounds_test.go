package gate_test

import (
	"math"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func waitAfter(baseline []gate.Round, factor float64) gate.Probe {
	return gate.Probe{Baseline: baseline, Current: exact(waitTimes(factor))}
}

func alike(rounds int) []gate.Round { return slices.Repeat(waitsAt(1), rounds) }

func TestSpecialCasesOfTheSpread(t *testing.T) {
	slower := failingFor(gate.ReasonWait)
	holds(t, "five rounds may agree by luck", waitAfter(alike(5), 1.2), passing)
	holds(t, "fifteen do not", waitAfter(alike(15), 1.2), slower)
	holds(t, "two that disagree do not excuse everything", waitAfter(waitsAt(1, 1.5), 5), slower)
	holds(t, "a spread from few rounds is in doubt", waitAfter(waitsAt(0.7, 1.2, 1, 0.85, 1.45), 2.2), passing)

	calmAtFirst := append(alike(5), waitsAt(1.4, 0.7, 1.4, 0.7, 1.4, 0.7)...)
	holds(t, "creep knows the spread of the later rounds", waitAfter(calmAtFirst, 1.6), passing)
	holds(t, "an ordinary slow night is recorded", waitAfter(waitsAt(0.85, 1.15, 0.85, 1.15), 1.3), recordable)
	holds(t, "so is one within the assumed drift", waitAfter(alike(1), 1.12), recordable)

	mixed := func(slow int) gate.Round { return exact(after(30-slow, waitTimes(2.5))) }
	holds(t, "a median that leaps between two speeds", afterThree(mixed(10), mixed(16)), passing)
	scattered := exact(fannedOut(0.05))
	holds(t, "requests that scatter promise rounds that do", afterThree(scattered, changed(scattered, waitTimes(1.5))), passing)
}

func TestSpecialCasesOfWildRounds(t *testing.T) {
	// The baseline's figure is the mean of the rounds that count, on a log scale.
	counting := func(factors ...float64) condition {
		mean := 300.0
		for _, factor := range factors {
			mean *= math.Pow(factor, 1/float64(len(factors)))
		}
		return func(r gate.ProbeResult) bool { return math.Abs(r.Metrics[metric.TTFT].Baseline-mean) < 1 }
	}
	holds(t, "one far from calm rounds is wild", waitAfter(waitsAt(1, 1, 1, 2.6), 1), counting(1, 1, 1))
	holds(t, "not among restless ones", waitAfter(waitsAt(0.6, 1, 1.4, 2.6), 1), counting(0.6, 1, 1.4, 2.6))
	holds(t, "a third that come and go are how it behaves", waitAfter(waitsAt(1, 3, 1, 3, 1), 1), counting(1, 1, 1, 3, 3))
	holds(t, "two slow rounds are no level yet", waitAfter(append(alike(5), waitsAt(2, 2)...), 1), counting(1))
	holds(t, "three are", waitAfter(append(alike(15), waitsAt(2, 2, 2)...), 1), counting(2))
	holds(t, "of two the slower stays", waitAfter(waitsAt(4, 1), 1), counting(4))
	holds(t, "unless its requests failed",
		waitAfter(append(alike(1), exact(waitTimes(4), oneIn(4, fails(metric.Failed)))), 1), counting(1))
}

func TestNoOddRoundOrStepBlindsTheBaseline(t *testing.T) {
	t.Parallel()
	e := quiet(65)
	for _, factor := range []float64{1.7, 2, 10} {
		ordinary := gate.Probe{Baseline: e.rounds(5), Current: e.round()}
		before := expect(t, ordinary, gate.Pass, "").Metrics[metric.TTFT].Detectable
		for place := range 6 {
			odd := ordinary
			odd.Baseline = slices.Insert(slices.Clone(odd.Baseline), place, e.round(waitTimes(factor)))
			if now := expect(t, odd, gate.Pass, "", "Left out").Metrics[metric.TTFT].Detectable; now > before*1.02 {
				t.Errorf("a round at %v times, in place %d, raised the detectable ratio from %v to %v", factor, place, before, now)
			}
		}
		for later := 1; later <= 15; later++ {
			slower := slices.Concat(ordinary.Baseline, e.rounds(later, waitTimes(factor)))
			if got := verdict(gate.Probe{Baseline: slower, Current: e.round(waitTimes(factor))}); got != gate.Regression {
				t.Errorf("%v times slower, and recorded %d times: %s", factor, later, got)
			}
		}
		quicker := slices.Concat(e.rounds(10, waitTimes(factor)), e.rounds(3))
		expect(t, gate.Probe{Baseline: quicker, Current: e.round(waitTimes(factor))}, gate.Regression, gate.ReasonWait)
	}
}

// behind gives a round its wait and its control, in milliseconds.
func behind(ttft, control float64) gate.Round {
	return exact(func(s *gate.Sample) { s.TTFT, s.Control = ttft, &control })
}

func TestSpecialCasesOfTheControl(t *testing.T) {
	net := func(is func(gate.MetricResult) bool) condition {
		return func(r gate.ProbeResult) bool { return is(r.Metrics[metric.NetTTFT]) }
	}
	netRatio := func(ratio float64) condition {
		return net(func(m gate.MetricResult) bool { return math.Abs(m.Ratio-ratio) < 0.02 })
	}
	withTrips := func(trips float64) gate.Probe {
		probe := gate.Probe{Current: behind(100+trips*100, 100)}
		for control := 20.0; control <= 60; control += 5 {
			probe.Baseline = append(probe.Baseline, behind(100+trips*control, control))
		}
		return probe
	}
	holds(t, "a request pays four round trips", withTrips(4), netRatio(1))
	byChance := []gate.Round{behind(290, 148), behind(300, 150), behind(310, 152)}
	holds(t, "three rounds fall on a line by chance", gate.Probe{Baseline: byChance, Current: behind(400, 250)}, netRatio(1))

	holds(t, "the server keeps some of the drift",
		afterThree(behind(300, 295), behind(300, 295)), net(func(m gate.MetricResult) bool { return m.CI[1] > 1.05 }))
	holds(t, "and some of the wait", afterThree(behind(300, 3000), behind(90, 2000)), netRatio(1))

	idle := repeatingTTFT(metric.NetTTFT)
	holds(t, "a short path is no second test", afterThree(behind(300, 10), behind(300, 10)), idle)
	holds(t, "nor is a control with work of its own", afterThree(behind(300, 3000), behind(300, 3000)), idle)
	scattered := changed(behind(300, 200), func(s *gate.Sample) { s.Control = new(185 + float64(s.Run)) })
	holds(t, "nor one that scatters more than the wait", afterThree(scattered, scattered), idle)

	longerPrompt := func(s *gate.Sample) { s.InputTokens *= 2 }
	holds(t, "a prompt explains no wait that hardly rose",
		afterThree(behind(300, 220), changed(behind(320, 140), longerPrompt)), failingFor(gate.ReasonWait))
}

func TestSpecialCasesOfFailures(t *testing.T) {
	same := withStatus(metric.Errors, gate.Same)
	holds(t, "three are too few", afterThree(exact(), exactRuns(13, after(10, fails(metric.Failed)))), same)
	holds(t, "so are four in a hundred", afterThree(exact(), exactRuns(100, oneIn(25, fails(metric.Failed)))), same)
}

func TestSpecialCasesOfStoppingEarly(t *testing.T) {
	soFar := func(baseline []gate.Round, runs int, changes ...change) gate.Probe {
		return gate.Probe{Baseline: baseline, Current: exactRuns(runs, changes...), Remaining: 30 - runs}
	}
	open := withOutlook(gate.Open)
	holds(t, "too few runs", soFar(alike(3), 6), open)
	holds(t, "a few slow answers may be diluted", soFar(alike(3), 12, after(8, gapsTimes(10))), open)
	holds(t, "a suspect gets all its runs", soFar(alike(3), 12, waitTimes(1.2)), open)
	scattered := slices.Repeat([]gate.Round{exact(fannedOut(0.05))}, 3)
	holds(t, "scattered requests may yet move the centre", soFar(scattered, 12, waitTimes(1.5)), open)
	creeping := append(alike(5), waitsAt(1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2)...)
	holds(t, "sure creep settles what is open", soFar(creeping, 12, waitTimes(2)), withOutlook(gate.Settled))
}

func TestSpecialCasesOfRecording(t *testing.T) {
	cutShort := gate.Probe{Current: exact(ofTokens(16), noUsage)}
	for _, factor := range []float64{0.5, 2, 1, 0.7, 1.4} {
		cutShort.Baseline = append(cutShort.Baseline, exact(gapsTimes(factor), noUsage))
	}
	holds(t, "half the chunks of a restless stream, without token counts", cutShort, keptOut)
	noText := func(s *gate.Sample) { s.FirstText, s.TextBytes = nil, new(0.0) }
	textAtTheEnd := func(s *gate.Sample) { s.FirstText = new(s.TTFT + *s.Gen) }
	holds(t, "answers without text", afterThree(exact(textAtTheEnd), exact(noText)), keptOut)
}

func TestSpecialCasesOfPrompts(t *testing.T) {
	tenPrompts := func(s *gate.Sample) { s.Line = 1 + s.Run%10 }
	unseen := func(s *gate.Sample) { s.Line, s.TTFT = 11, 3000 }
	holds(t, "a prompt that no other round answered", afterThree(exact(tenPrompts), exact(tenPrompts, after(18, unseen))), passing)
}

func TestSpecialCasesOfAQueue(t *testing.T) {
	underLoad := func(changes ...change) gate.Round {
		round := exactRuns(200, changes...)
		round.Load.Window = 60_000
		return round
	}
	// Near saturation, the queue builds up for a stretch and drains again.
	swelling := func(s *gate.Sample) { s.TTFT *= math.Exp(0.7 * math.Sin(float64(s.Run)*math.Pi/100)) }
	holds(t, "a wait that swells within a test", afterThree(underLoad(swelling), underLoad(swelling, waitTimes(1.6))), passing)
	failingAfter := func(run int) gate.Round { return underLoad(after(run, fails(metric.Failed))) }
	holds(t, "failures that come in one stretch", afterThree(failingAfter(170), failingAfter(120)), passing)
}
