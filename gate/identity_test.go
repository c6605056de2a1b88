package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestFullReroute(t *testing.T) {
	probe := quiet(20).probe(3, servedBy("m-2"), allSlower(3), oneIn(30, fails(metric.Failed)))
	got := expect(t, probe, gate.Reroute, "", "`m-2` answered, where the baseline has `m-1`", "not gated until a new baseline is recorded")
	if !got.Silent || got.ReroutedShare != 1 || !slices.Equal(got.Models, []string{"m-2"}) || !slices.Equal(got.BaselineModels, []string{"m-1"}) {
		t.Errorf("%+v", got)
	}
	if ratio := got.Metrics[metric.TTFT].Ratio; ratio < 2.7 || ratio > 3.3 {
		t.Errorf("the change is shown as %v, want 3", ratio)
	}
	probe.Current.Model = "other"
	if expect(t, probe, gate.Reroute, "", "requested model changed").Silent {
		t.Error("a reroute that was asked for is silent")
	}
}

func TestAServerThatNamesNoModel(t *testing.T) {
	e, nameless := quiet(29), servedBy("")
	for name, probe := range map[string]gate.Probe{
		"now":    {Baseline: e.rounds(3), Current: e.round(nameless, waitTimes(3))},
		"before": {Baseline: e.rounds(3, nameless), Current: e.round(waitTimes(3))},
		"ever":   {Baseline: e.rounds(3, nameless), Current: e.round(nameless, waitTimes(3))},
	} {
		if got := expect(t, probe, gate.Regression, gate.ReasonWait, "cannot be verified"); !got.IdentityUnverified {
			t.Errorf("no name %s: the identity counts as verified", name)
		}
		probe.Current.Model = "other"
		if got := expect(t, probe, gate.Reroute, "", "requested model changed"); got.Silent || len(got.Models) != 1 || len(got.BaselineModels) != 1 {
			t.Errorf("no name %s, and another model asked for: %+v", name, got)
		}
	}
}

func TestPartialReroute(t *testing.T) {
	e := quiet(21)
	got := expect(t, e.probe(3, oneIn(3, servedBy("m-2"), waitTimes(6))), gate.Reroute, "", "10 of 30 requests (33%)", "Only the 20 runs")
	if got.ReroutedShare != 0.333333 || got.Runs != 20 || got.Metrics[metric.TTFT].Status != gate.Same {
		t.Errorf("%+v", got)
	}
	expect(t, e.probe(3, waitTimes(2), oneIn(3, servedBy("m-2"))), gate.Regression, gate.ReasonWait, "`m-2` answered 10 of 30")
	expect(t, e.probe(3, waitTimes(2), after(5, servedBy("m-2"))), gate.Regression, gate.ReasonWait)
	expect(t, e.probe(3, waitTimes(2), after(4, servedBy("m-2"))), gate.Reroute, "", "26 of 30", "not gated")
}

func TestBaselineOfSeveralModels(t *testing.T) {
	e := quiet(22)
	slowModel := []change{servedBy("m-2"), allSlower(1.6)}
	for _, baseline := range [][]gate.Round{
		e.rounds(3, oneIn(3, slowModel...)),
		append(e.rounds(3), e.round(slowModel...)),
	} {
		expect(t, gate.Probe{Baseline: baseline, Current: e.round(slowModel...)}, gate.Pass, "")
		expect(t, gate.Probe{Baseline: baseline, Current: e.round(after(12, slowModel...))}, gate.Pass, "")
		expect(t, gate.Probe{Baseline: baseline, Current: e.round(waitTimes(2))}, gate.Regression, gate.ReasonWait)
	}
}

func TestAMixOfModelsExcusesNoDoubledWait(t *testing.T) {
	e, slowModel := quiet(22), all(servedBy("m-2"), allSlower(3))
	expect(t, gate.Probe{Baseline: e.rounds(3, oneIn(5, slowModel)), Current: e.round(slowModel)}, gate.Regression, gate.ReasonWait)
}

func TestDigests(t *testing.T) {
	e := quiet(23)
	known := e.rounds(2, servedBy("m"), digest("sha256:aaaaaaaaaaaaffff"))
	expect(t, gate.Probe{Baseline: known, Current: e.round(servedBy("m"), digest("sha256:bbbbbbbbbbbbffff"), waitTimes(2))},
		gate.Reroute, "", "`m@bbbbbbbbbbbb` answered, where the baseline has `m@aaaaaaaaaaaa`")
	for _, c := range []struct {
		probe      gate.Probe
		unverified bool
	}{
		{gate.Probe{Baseline: known, Current: known[0]}, false},
		{gate.Probe{Baseline: known, Current: e.round(servedBy("m"))}, true},
		{gate.Probe{Baseline: e.rounds(2, servedBy("m")), Current: known[0]}, true},
		{gate.Probe{Baseline: e.rounds(2, servedBy("")), Current: e.round()}, true},
		{gate.Probe{Baseline: e.rounds(2), Current: e.round(servedBy(""))}, true},
		{e.probe(2), false},
	} {
		got := expect(t, c.probe, gate.Pass, "")
		if said := strings.Contains(strings.Join(finding.Words(got.Notes), ""), "cannot be verified"); got.IdentityUnverified != c.unverified || said {
			t.Errorf("want unverified %v: %+v", c.unverified, got)
		}
	}
}

func TestWeakSignsAreNotesAndExcuseNothing(t *testing.T) {
	e := quiet(24)
	provider := func(name string) change {
		return func(s *gate.Sample) { s.Signals = map[string]string{"provider": name} }
	}
	probe := gate.Probe{Baseline: e.rounds(2, provider("a")), Current: e.round(provider("a"), after(6, provider("b"), func(s *gate.Sample) { s.InputTokens = 53 }))}
	notes := []string{"`provider` is `b` in 24 of 30 answers, where the baseline has `a`", "token count changed from 50 to 53"}
	expect(t, probe, gate.Pass, "", notes...)
	probe.Current = changed(probe.Current, waitTimes(2))
	expect(t, probe, gate.Regression, gate.ReasonWait, notes...)
}

func TestPairedIdentity(t *testing.T) {
	probe := quiet(25).paired(servedBy("m-2"), waitTimes(2))
	expect(t, quiet(25).paired(servedBy("m-2")), gate.Reroute, "", "where the base arm has `m-1`")
	expect(t, quiet(25).paired(oneIn(3, servedBy("m-2"), waitTimes(5))), gate.Regression, gate.ReasonTail, "`m-2` answered 10 of 30")
	expect(t, probe, gate.Regression, gate.ReasonWait, "`m-2` answered, where the base arm has `m-1`")
	probe.Current.Model = "other"
	expect(t, probe, gate.Regression, gate.ReasonWait, "asked for different models")
}

func TestNamesStayText(t *testing.T) {
	got := expect(t, quiet(26).probe(1, servedBy("a`b\n::error::"+strings.Repeat("x", 5000))), gate.Reroute, "")
	if strings.Count(got.Cause.String(), "`") != 4 || strings.Contains(got.Cause.String(), "\n") || len(got.Cause.String()) > 400 {
		t.Errorf("%q", got.Cause)
	}
}

func TestARerouteExcusesNoFailure(t *testing.T) {
	e := quiet(27)
	expect(t, e.probe(3, servedBy("m-2"), oneIn(2, fails(metric.Failed))), gate.Regression, gate.ReasonErrors, "15 of 30", "`m-2` answered")
	expect(t, e.probe(3, oneIn(10, servedBy("m-2")), after(10, fails(metric.TimedOut))), gate.Regression, gate.ReasonErrors, "20 of 30")
	expect(t, e.paired(servedBy("m-2"), oneIn(2, fails(metric.Failed))), gate.Regression, gate.ReasonErrors)
}

func TestOneModelUnderTwoNames(t *testing.T) {
	e := quiet(28)
	expect(t, e.probe(3, servedBy("M-1"), waitTimes(2)), gate.Regression, gate.ReasonWait)

	bumped := e.probe(3, servedBy("m-2"), waitTimes(2))
	policy := gate.DefaultOptions()
	policy.SameModel = []string{"other-*", "M-?"}
	expectUnder(t, policy, bumped, gate.Regression, gate.ReasonWait, "`m-2` answered in place of `m-1`", "`same_model`")
	bumped.Baseline[2] = e.round(servedBy("m-2"))
	expectUnder(t, policy, bumped, gate.Regression, gate.ReasonWait)
	bumped.Current = e.round(servedBy("m-22"))
	expectUnder(t, policy, bumped, gate.Reroute, "")

	for _, c := range []struct {
		base, head string
		same       bool
	}{
		{"/srv/base/tiny.gguf", "/srv/head/tiny.gguf", true}, {`C:\a\tiny`, `D:\b\Tiny`, true}, {"base/tiny.gguf", "head/tiny.gguf", true},
		{"/srv/base/tiny.gguf", "/srv/head/large.gguf", false}, {"one-org/model", "another-org/model", false},
	} {
		probe := e.paired(servedBy(c.head), waitTimes(3))
		probe.Against = new(changed(*probe.Against, servedBy(c.base)))
		if c.same {
			expect(t, probe, gate.Regression, gate.ReasonWait, "differ only in their folder")
		} else {
			expect(t, probe, gate.Regression, gate.ReasonWait, "Another model is answering")
		}
		expect(t, gate.Probe{Baseline: []gate.Round{*probe.Against}, Current: probe.Current}, gate.Reroute, "")
	}
}
