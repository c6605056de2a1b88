package gate_test

import (
	"math"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestInconclusive(t *testing.T) {
	e := quiet(30)
	edited := func(probe gate.Probe, edit func(*gate.Probe)) gate.Probe {
		edit(&probe)
		return probe
	}
	for _, c := range []struct {
		probe  gate.Probe
		reason gate.Reason
		phrase string
	}{
		{gate.Probe{}, gate.ReasonNoBaseline, "no baseline"},
		{e.probe(0), gate.ReasonNoBaseline, "no baseline"},
		{gate.Probe{Baseline: e.rounds(2, after(9, fails(metric.Failed))), Current: e.round()}, gate.ReasonNoBaseline, "No round of the baseline"},
		{edited(e.probe(2), func(p *gate.Probe) { p.Current.Request.PromptSHA = "q" }), gate.ReasonRequestChanged, "The prompt changed"},
		{edited(e.probe(2), func(p *gate.Probe) { p.Current.Request.MaxTokens = 8 }), gate.ReasonRequestChanged, "from 64 to 8"},
		{edited(e.probe(2, servedBy("m-2")), func(p *gate.Probe) { p.Current.Request.RequestSHA = "s" }), gate.ReasonRequestChanged, "The request changed"},
		{edited(e.probe(2), func(p *gate.Probe) { p.Current.Samples = p.Current.Samples[:9] }), gate.ReasonTooFewRuns, "9 good warm runs"},
		{edited(e.probe(2), func(p *gate.Probe) { p.Current.Short = true }), gate.ReasonIncomplete, "stopped"},
		{e.probe(2, fails(metric.Failed)), gate.ReasonTooFewRuns, "30 of 30 requests failed"},
		{edited(e.probe(2, after(9, fails(metric.TimedOut))), func(p *gate.Probe) { p.Current.Samples = p.Current.Samples[:11] }), gate.ReasonTooFewRuns, "2 of 11 requests timed out"},
		{e.probe(2, after(5, fails(metric.RateLimited))), gate.ReasonRateLimited, "25 of 30 requests met a rate limit"},
		{e.probe(2, waitTimes(math.NaN())), gate.ReasonTooFewRuns, "0 good warm runs"},
		{edited(e.paired(), func(p *gate.Probe) { p.Against.Samples = nil }), gate.ReasonTooFewRuns, "The base arm has 0"},
		{edited(e.paired(), func(p *gate.Probe) { p.Against.Short = true }), gate.ReasonIncomplete, "stopped"},
		{edited(e.paired(), func(p *gate.Probe) { p.Against.Request.PromptSHA = "q" }), gate.ReasonRequestChanged, "different requests"},
		{e.paired(func(s *gate.Sample) { s.Run += 25 }), gate.ReasonTooFewRuns, "Both arms answered in 5 pairs"},
	} {
		got := expect(t, c.probe, gate.Inconclusive, c.reason, c.phrase)
		for _, m := range metric.Table {
			if _, listed := got.Metrics[m.Key]; listed == m.IsOptional() {
				t.Errorf("%s is listed: %v", m.Key, listed)
			}
		}
	}
}

func TestNothingComparedIsNoPass(t *testing.T) {
	if got := verdict(); got != gate.Inconclusive {
		t.Errorf("no probes: %s", got)
	}
	for _, options := range []gate.Policy{{}, {Alpha: 1}, {Alpha: math.NaN()}, {Alpha: 0.05, Drift: -1}, {Alpha: 0.05, Tolerance: math.Inf(1)}} {
		if got := gate.Compare([]gate.Probe{quiet(31).probe(1)}, options); got.Verdict != gate.Inconclusive || got.Probes[0].Reason != gate.ReasonInvalidOptions {
			t.Errorf("%+v: %+v", options, got)
		}
	}
}

func TestTheGravestProbeDecides(t *testing.T) {
	e := quiet(32)
	probes := []gate.Probe{e.probe(1), e.probe(1, servedBy("m-2")), e.probe(0), e.probe(1, waitTimes(3))}
	for i, want := range []gate.Verdict{gate.Pass, gate.Reroute, gate.Inconclusive, gate.Regression} {
		if got := verdict(probes[:i+1]...); got != want {
			t.Errorf("the first %d probes: %s, want %s", i+1, got, want)
		}
	}
}

func TestConfirmation(t *testing.T) {
	e := quiet(33)
	twice := func(first change, second ...change) gate.Probe {
		probe := e.probe(3, first)
		probe.Current.Second = new(e.round(second...))
		return probe
	}
	slow := waitTimes(2)

	got := expect(t, twice(slow, waitTimes(1.3)), gate.Regression, gate.ReasonWait, "confirmed")
	if first, second := got.FirstAttempt[metric.TTFT].Ratio, got.Metrics[metric.TTFT].Ratio; first < 1.8 || second > 1.45 {
		t.Errorf("the attempts are given as x%v and x%v", first, second)
	}
	if got = expect(t, twice(slow), gate.Pass, "", "a second one was not"); got.Recordable || got.FirstAttempt[metric.TTFT].Status != gate.Regressed {
		t.Errorf("%+v", got)
	}
	expect(t, twice(oneIn(4, waitTimes(5)), slow), gate.Regression, gate.ReasonWait)
	expect(t, twice(slow, oneIn(3, servedBy("m-2"))), gate.Reroute, "", "`m-2` answered 10 of 30")
	expect(t, twice(waitTimes(1), slow), gate.Pass, "")

	for _, unmeasurable := range []change{fails(metric.Failed), after(9, fails(metric.RateLimited)), servedBy("m-2"), plain} {
		expect(t, twice(gapsTimes(2), unmeasurable), gate.Regression, gate.ReasonGeneration, "the first one stands")
	}

	paired, again := e.paired(slow), e.paired(allSlower(1))
	paired.Current.Second = new(changed(again.Current, allSlower(3)))
	expect(t, paired, gate.Regression, gate.ReasonWait, "the first one stands")
	paired.Against.Second = new(changed(*again.Against, allSlower(3)))
	expect(t, paired, gate.Pass, "", "a second one was not")
}

func BenchmarkCompare(b *testing.B) {
	for name, runs := range map[string]int{"30 runs": 30, "10000 runs": 10_000} {
		e := quiet(34)
		e.runs = runs
		probe := e.probe(20, allSlower(2))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				verdict(probe)
			}
		})
	}
}

func TestOurOwnTroubleIsNoVerdictOnTheEndpoint(t *testing.T) {
	e := quiet(35)
	cached := func(s *gate.Sample) { s.TTFT, s.Signals = 2, map[string]string{"response_cache": "X-Cache"} }
	expect(t, e.probe(3, after(12, fails(metric.KeyRefused))), gate.Inconclusive, gate.ReasonKeyRefused, "refused the API key for 18 of 30")
	expect(t, e.probe(3, cached), gate.Inconclusive, gate.ReasonResponseCache, "30 of 30 answers came from a response cache", "`X-Cache`")
	expect(t, e.probe(3, waitTimes(2), after(12, cached)), gate.Regression, gate.ReasonWait, "18 of 30 answers came from a response cache")
	if expect(t, e.probe(3, oneIn(30, cached)), gate.Pass, "", "response cache").Recordable {
		t.Error("a round with a replayed answer is recordable")
	}
}
