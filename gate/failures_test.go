package gate_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestFailuresArePooledOverTheProbesOfAnEndpoint(t *testing.T) {
	e := quiet(40)
	var probes []gate.Probe
	for range 4 {
		probes = append(probes, e.probe(1, oneIn(7, fails(metric.TimedOut))))
	}
	probes = append(probes, e.probe(1))
	result := gate.Compare(probes, gate.DefaultOptions())
	if got := result.Probes[0]; got.Reason != gate.ReasonErrors || !strings.Contains(got.Cause.String(), "16 of 150 in all") || result.Probes[4].Verdict != gate.Pass {
		t.Errorf("one endpoint: %+v", result)
	}
	for i := range probes {
		probes[i].Endpoint = strconv.Itoa(i)
	}
	if got := verdict(probes...); got != gate.Pass {
		t.Errorf("four failures on each of four endpoints: %s", got)
	}
}

func TestRateLimitsFailOnRequest(t *testing.T) {
	e := quiet(41)
	probe := e.probe(3, oneIn(2, fails(metric.RateLimited)))
	policy := gate.DefaultOptions()
	policy.RateLimitsFail = true
	expectUnder(t, policy, probe, gate.Regression, gate.ReasonErrors, "15 of 30 requests failed (15 met a rate limit)")
	probe.Baseline = e.rounds(3, oneIn(2, fails(metric.RateLimited)))
	expectUnder(t, policy, probe, gate.Pass, "")
}

func TestSharesAreComparedInPairs(t *testing.T) {
	e := quiet(42)
	e.runs = 1000
	for _, trouble := range []struct {
		change      change
		reason      gate.Reason
		before, now int
	}{{fails(metric.Failed), gate.ReasonErrors, 20, 6}, {waitTimes(5), gate.ReasonTail, 20, 4}} {
		probe := e.paired(oneIn(trouble.now, trouble.change))
		probe.Against = new(changed(*probe.Against, oneIn(trouble.before, trouble.change)))
		expect(t, probe, gate.Regression, trouble.reason)
	}
	// An outage that both arms meet says nothing of the head.
	probe := e.paired(after(600, fails(metric.Failed)))
	probe.Against = new(changed(*probe.Against, after(601, fails(metric.Failed))))
	expect(t, probe, gate.Pass, "")
}

func TestOutlook(t *testing.T) {
	for name, c := range map[string]struct {
		changes []change
		want    gate.Outlook
	}{
		"unchanged":          {nil, gate.Settled},
		"three times slower": {[]change{waitTimes(3)}, gate.Settled},
		"failing so far":     {[]change{waitTimes(1.7)}, gate.Open},
		"suspect":            {[]change{waitTimes(1.2)}, gate.Open},
		"one failure":        {[]change{oneIn(12, fails(metric.Failed))}, gate.Open},
		"one slow answer":    {[]change{oneIn(12, gapsTimes(10))}, gate.Open},
		"partly rerouted":    {[]change{oneIn(12, servedBy("m-2"))}, gate.Open},
		"nearly all fail":    {[]change{after(2, fails(metric.TimedOut))}, gate.Failing},
	} {
		e := quiet(43) // One for each case, or the map's order would decide its noise.
		e.runs = 12
		probe := gate.Probe{Baseline: quiet(44).rounds(3), Current: e.round(c.changes...), Remaining: 18}
		if got := gate.Compare([]gate.Probe{probe}, gate.DefaultOptions()).Probes[0]; got.Outlook != c.want {
			t.Errorf("%s: the outlook is %v, want %v", name, got.Outlook, c.want)
		}
	}
}

func TestAShortBaselineExcusesNoFailures(t *testing.T) {
	failing := func(requests int) change {
		return when(func(run int) bool { return run <= requests }, fails(metric.Failed))
	}
	against := func(before gate.Round, failures int) gate.Probe {
		return gate.Probe{Baseline: []gate.Round{before}, Current: exact(failing(failures))}
	}
	expect(t, against(exactRuns(12), 8), gate.Regression, gate.ReasonErrors)
	expect(t, against(exactRuns(12), 4), gate.Pass, "")
	expect(t, against(exactRuns(12, failing(2)), 8), gate.Pass, "")
}
