package view

import (
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
)

// altered judges three unchanged probes after alter has had each input.
func altered(alter func(*gate.Probe)) Check {
	c := threeProbes(func(*phases) {}, false, false)
	c.rejudge(alter)
	return c
}

func everyNth(n int, change func(*gate.Sample)) func(*gate.Probe) {
	return func(p *gate.Probe) {
		for i := 0; i < len(p.Current.Samples); i += n {
			change(&p.Current.Samples[i])
		}
	}
}

func failsWith(failure metric.Failure) func(*gate.Sample) {
	return func(s *gate.Sample) { *s = gate.Sample{Run: s.Run, Failure: failure} }
}

func TestWhatThreeProbesShareIsSaidOnceAndFitsThem(t *testing.T) {
	slowAndFailing := func(p *gate.Probe) {
		everyNth(1, func(s *gate.Sample) { s.TTFT *= 3 })(p)
		everyNth(3, failsWith(metric.TimedOut))(p)
	}
	for name, c := range map[string]struct {
		alter       func(*gate.Probe)
		once, never string
	}{
		"no baseline":          {func(p *gate.Probe) { p.Baseline = nil }, "no baseline to compare with", "this probe"},
		"rate limits":          {everyNth(2, failsWith(metric.RateLimited)), "In each probe, 15 requests met", "- 15 requests"},
		"far faster":           {everyNth(1, func(s *gate.Sample) { s.TTFT /= 10 }), "clearly faster", "- `long`"},
		"another model":        {everyNth(1, func(s *gate.Sample) { s.Model, s.TTFT = "m-2", s.TTFT*9 }), "much slower", "▄"},
		"another model, often": {everyNth(3, func(s *gate.Sample) { s.Model = "m-2" }), "are judged", "- `long`"},
		"no answer":            {everyNth(1, failsWith(metric.TimedOut)), "Mend what makes the requests fail", "--runs"},
		"slow and failing":     {slowAndFailing, "the wait before the first token grew", "Pass"},
	} {
		open := beforeTheFold(altered(c.alter))
		if strings.Count(open, c.once) != 1 || strings.Contains(open, c.never) || strings.Count(open, "\n")+2 > 20 {
			t.Errorf("%s: want 20 lines at most, %q once and no %q:\n%s", name, c.once, c.never, open)
		}
	}
}

func TestSentencesAboutOtherNamesAreNotAlike(t *testing.T) {
	var g grouped
	for i, n := range []string{"1", "2", "3"} {
		g.add("p"+n, finding.Of(finding.Version{Part: "index", Before: "0", Now: n}))
		g.add("p"+n, finding.Of(finding.RateLimited(i+1)))
	}
	shown, others := g.brief(3)
	if len(shown) != 4 || len(others) != 2 || shown[1] != "`p1`, and likewise 2 more probes: "+finding.RateLimited(1).String() {
		t.Errorf("shown %q, folded %q", shown, others)
	}
}

func TestAnUnmeasuredLimitBlamesFailuresOnlyWhereThereAreSome(t *testing.T) {
	for failed, want := range map[int]string{0: "Set `probes`", 30: "requests fail"} {
		c := Check{Outcome: check.Outcome{Report: gate.Report{Limits: []gate.LimitResult{{Status: gate.LimitUnmeasured, Failed: failed}}}}}
		if steps := c.limitSteps(); len(steps) != 1 || !strings.Contains(steps[0].Text, want) {
			t.Errorf("%d failed: %v", failed, steps)
		}
	}
}

func TestATagWithoutABaselineIsNamedWhicheverLedgerIsLatest(t *testing.T) {
	c := altered(func(p *gate.Probe) {
		if p.Name == "short" {
			p.Baseline, p.Tag, p.Current.ID = nil, "eu", "r1"
		}
	})
	c.Round, c.BaselineTags = ledger.Round{ID: "r2", Tag: "us"}, []string{"us"}
	c.Parts = []check.Part{{Round: ledger.Round{ID: "r1", Tag: "eu"}, Probes: []string{"short"}}, {Round: c.Round, Probes: []string{"middle", "long"}}}
	if open := beforeTheFold(c); !strings.Contains(open, "To record one for the tag `eu`") {
		t.Error(open)
	}
}

func TestAnAdvisoryRegressionLeavesNoFailedTest(t *testing.T) {
	c := altered(func(p *gate.Probe) {
		switch p.Name {
		case "short":
			p.Baseline = nil
		case "middle":
			everyNth(1, func(s *gate.Sample) { s.Model = "m-2" })(p)
		default:
			everyNth(1, func(s *gate.Sample) { s.TTFT *= 3 })(p)
		}
	})
	c.Policy.Advisory, c.Policy.FailOnReroute = true, true
	_, tests := c.Tests()
	if c.ExitCode() != 0 || slices.ContainsFunc(tests, func(test render.Test) bool { return test.Status != render.Skipped }) {
		t.Errorf("exit %d with %+v", c.ExitCode(), tests)
	}
}

func TestAnswersWithoutTextAreNamedAndNeverRecorded(t *testing.T) {
	for textAfter, verdict := range map[float64]gate.Verdict{100: gate.Regression, 390: gate.Pass} {
		c := altered(func(p *gate.Probe) {
			for i := range p.Baseline[0].Samples {
				s := &p.Baseline[0].Samples[i]
				s.FirstText, s.TextBytes = new(s.TTFT+textAfter), new(40.0)
			}
			everyNth(1, func(s *gate.Sample) { s.TextBytes = new(0.0) })(p)
		})
		open := beforeTheFold(c)
		if c.Verdict != verdict || c.Probes[0].Recordable || !strings.Contains(open, "30 of 30 answers ended without any visible text") {
			t.Errorf("text after %v ms: want %s, not recordable, and got:\n%s", textAfter, verdict, open)
		}
		if drawn := strings.Contains(open, "```"); drawn != (verdict == gate.Regression) {
			t.Errorf("text after %v ms: the picture is drawn: %t", textAfter, drawn)
		}
	}
}

func TestWhatSlowsEveryAnswerIsNotSoughtInSome(t *testing.T) {
	for share, want := range map[float64]string{0.4: "only some requests", 1: "nearly every answer"} {
		metrics := map[metric.Key]gate.MetricResult{metric.SlowAnswers: {Status: gate.Regressed, Current: share}}
		p := judged{ProbeResult: gate.ProbeResult{Verdict: gate.Regression, Reason: gate.ReasonTail, Metrics: metrics, Lead: metric.SlowAnswers}}
		if advice := p.advice(); !strings.Contains(advice, want) {
			t.Errorf("at %v: %s", share, advice)
		}
	}
}
