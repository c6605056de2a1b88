package gate_test

import (
	"math"
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestNoAllowanceHidesADoubledWait(t *testing.T) {
	long := ofTokens(401)
	for name, c := range map[string]struct {
		before, now change
		reason      gate.Reason
		key         metric.Key
		// was and is are what a stopwatch shows, and adjusted what the allowance makes of it.
		was, is, adjusted float64
	}{
		"ten silent seconds":        {long, all(long, cutInto(2)), gate.ReasonStall, metric.Stall, 30, 10_000, 30},
		"an end three times later":  {all(), ofTokens(145), gate.ReasonLonger, metric.Total, 1300, 3900, 1300},
		"a silence, sooner overall": {all(long, waitPlus(5000)), all(long, pauseOf(2000)), gate.ReasonStall, metric.Stall, 30, 2000, 0},
	} {
		before, now := exact(c.before), exact(c.now)
		for way, probe := range map[string]gate.Probe{"baseline": afterThree(before, now), "side by side": beside(before, now)} {
			t.Run(name+", "+way, func(t *testing.T) {
				got := expect(t, probe, gate.Regression, c.reason).Metrics[c.key]
				if got.Status != gate.Regressed || got.Baseline != c.was || got.Current != c.is || math.Abs(got.Ratio*c.was/c.is-1) > 0.01 {
					t.Errorf("want %v to %v: %+v", c.was, c.is, got)
				}
				if (got.Adjusted == nil) != (c.adjusted == 0) || got.Adjusted != nil && math.Abs(got.Adjusted.Current/c.adjusted-1) > 0.02 {
					t.Errorf("want it adjusted to %v: %+v", c.adjusted, got.Adjusted)
				}
			})
		}
	}
}

func TestAnAllowanceBelowTheCeilingIsShownBesideWhatWasMeasured(t *testing.T) {
	got := expect(t, afterThree(exact(), exact(ofTokens(81))), gate.Pass, "").Metrics[metric.Total]
	if got.Status != gate.Same || got.Baseline != 1300 || got.Current != 2300 || got.Adjusted == nil || got.Adjusted.Ratio > 1.02 {
		t.Errorf("%+v, adjusted to %+v", got, got.Adjusted)
	}
}

func TestWhatTheCeilingLeavesAlone(t *testing.T) {
	long := ofTokens(401)
	holds(t, "batches with pauses under a second", afterThree(exact(long), exact(long, cutInto(13))), passing)
	holds(t, "a doubling too small to notice", afterThree(exact(allSlower(0.03)), exact(allSlower(0.03), ofTokens(121))), passing)
	slowDay := gate.Probe{Baseline: []gate.Round{exact(), exact(ofTokens(81)), exact()}, Current: exact(ofTokens(121))}
	holds(t, "an end that has not doubled against every round", slowDay, passing)
}

func TestAnOutageInTheBaselineDoesNotRaiseTheCeiling(t *testing.T) {
	probe := gate.Probe{Baseline: append(alike(4), exact(allSlower(5))), Current: exact(ofTokens(145))}
	expect(t, probe, gate.Regression, gate.ReasonLonger)
}

func TestSmallSharesOfManyRequests(t *testing.T) {
	e := quiet(70)
	e.runs = 1000
	for _, probeOf := range []func(...change) gate.Probe{e.paired, func(c ...change) gate.Probe { return e.probe(1, c...) }} {
		if got := expect(t, probeOf(oneIn(50, waitTimes(40))), gate.Regression, gate.ReasonTail).Metrics[metric.TTFTTail]; got.Current != 0.02 {
			t.Errorf("one in fifty: %+v", got)
		}
		expect(t, probeOf(oneIn(50, fails(metric.Failed))), gate.Regression, gate.ReasonErrors)
		expect(t, probeOf(oneIn(250, waitTimes(40))), gate.Pass, "")
		expect(t, probeOf(oneIn(250, fails(metric.Failed))), gate.Pass, "")
	}
}

func TestSlowerPromptsAreNamedByLine(t *testing.T) {
	// The prompts take from 0.3 to 9 s, so the quick ones can triple and stay among the rest.
	mixed := func(s *gate.Sample) { s.Line, s.TTFT = s.Run, s.TTFT*float64(s.Run) }
	e := quiet(71)
	for _, slow := range []int{7, 18} {
		now := e.round(mixed, when(func(run int) bool { return run <= slow }, waitTimes(3)))
		for _, probe := range []gate.Probe{{Baseline: e.rounds(1, mixed), Current: now}, beside(e.round(mixed), now)} {
			got := gate.Compare([]gate.Probe{probe}, gate.DefaultOptions()).Probes[0]
			if got.Verdict != gate.Regression || len(got.SlowerPrompts) != slow || slices.Max(got.SlowerPrompts) != slow {
				t.Fatalf("the first %d are slower: %s, naming %v", slow, got.Verdict, got.SlowerPrompts)
			}
			expect(t, probe, gate.Regression, got.Reason, "those on lines 1, 2, 3, 4, 5, 6, 7")
		}
	}
}

func TestTheLabelAcceptsNoFailures(t *testing.T) {
	policy := gate.DefaultOptions()
	policy.Edits.Accepted = true
	edit := func(runs int, changes ...change) gate.Probe {
		probe := beside(exactRuns(runs), exactRuns(runs, waitTimes(5), all(changes...)))
		probe.Changes, probe.Remaining = []string{"prompt"}, 30-runs
		return probe
	}
	judge := func(probe gate.Probe) gate.ProbeResult { return gate.Compare([]gate.Probe{probe}, policy).Probes[0] }
	if got := judge(edit(14)); got.Verdict != gate.Pass || got.Outlook != gate.Settled {
		t.Errorf("only slower: %s, outlook %v", got.Verdict, got.Outlook)
	}
	sofar := edit(14, oneIn(5, fails(metric.Failed)))
	if got := judge(sofar); got.Outlook != gate.Open {
		t.Errorf("two failures so far: outlook %v", got.Outlook)
	}
	sofar.Remaining, sofar.Current.Ending, sofar.Current.Short = 0, gate.OutOfTime, true
	for name, probe := range map[string]gate.Probe{
		"out of time": sofar, "suspect": edit(30, oneIn(7, fails(metric.Failed))), "beyond chance": edit(30, oneIn(3, fails(metric.Failed))),
	} {
		if got := judge(probe); got.Verdict != gate.Regression {
			t.Errorf("failures, %s: %s", name, got.Verdict)
		}
	}
}

func TestNobodyWaitsLonger(t *testing.T) {
	holds(t, "only the control got quicker", afterThree(behind(300, 220), behind(300, 140)), passing)
	hiddenReasoning := func(s *gate.Sample) { s.OutputTokens += 160 }
	withText := func(s *gate.Sample) { s.TextBytes = new(160.0) }
	holds(t, "the baseline counted hidden reasoning", afterThree(exact(hiddenReasoning), exact(withText)), passing)
	holds(t, "that hides no slower stream",
		afterThree(exact(hiddenReasoning), exact(withText, gapsTimes(1.8))), failingFor(gate.ReasonGeneration))
	halfTheText := func(s *gate.Sample) { s.OutputTokens, s.TextBytes = 20, new(80.0) }
	holds(t, "half the text in the same time is slower", afterThree(exact(withText), exact(halfTheText)), failingFor(gate.ReasonGeneration))
}

func TestSlowerPromptsAreNoNoiseOfASingleRound(t *testing.T) {
	e := quiet(72)
	lines := func(s *gate.Sample) { s.Line = s.Run }
	expect(t, gate.Probe{Baseline: e.rounds(1, lines), Current: e.round(lines, after(10, waitTimes(1.8)))}, gate.Regression, gate.ReasonWait)
}

func TestADoubledMedianAmongScatteredRequests(t *testing.T) {
	scattered := func(s *gate.Sample) { ofTokens(int(100 * math.Exp(0.06*(float64(s.Run*7%30)-14.5))))(s) }
	longer := func(s *gate.Sample) { ofTokens(s.Chunks * 23 / 10)(s) }
	expect(t, gate.Probe{Baseline: []gate.Round{exact(scattered)}, Current: exact(scattered, longer)}, gate.Regression, gate.ReasonLonger)
}

func TestOnlyTheTeamsOwnToleranceRaisesTheCeiling(t *testing.T) {
	policy := gate.DefaultOptions()
	policy.Tolerance = 0.9
	expectUnder(t, policy, afterThree(exact(), exact(ofTokens(121))), gate.Regression, gate.ReasonLonger)
	policy.Tolerance = 2
	expectUnder(t, policy, afterThree(exact(), exact(ofTokens(121))), gate.Pass, "")
	expectUnder(t, policy, afterThree(exact(), exact(ofTokens(201))), gate.Regression, gate.ReasonLonger)
}

func TestASoonerStartExcusesNoLongPauseInSomeAnswers(t *testing.T) {
	sooner := waitPlus(-150)
	for _, probe := range []gate.Probe{
		afterThree(exact(), exact(sooner, oneIn(3, pauseOf(800)))), beside(exact(), exact(sooner, oneIn(3, pauseOf(800)))),
	} {
		expect(t, probe, gate.Regression, gate.ReasonTail)
	}
	expect(t, afterThree(exact(), exact(sooner, oneIn(3, pauseOf(170)))), gate.Pass, "")
}

func TestOneSlowSpellInTheBaselineHidesNoTail(t *testing.T) {
	spell := exact(oneIn(3, waitTimes(10)))
	expect(t, gate.Probe{Baseline: append(alike(4), spell), Current: spell}, gate.Regression, gate.ReasonTail)
	expect(t, gate.Probe{Baseline: append(alike(3), spell, spell), Current: spell}, gate.Pass, "")
}
