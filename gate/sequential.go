package gate

import (
	"math"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// allowForLooks holds each test side by side to one boundary for all the looks that its check could have taken.
// It goes by what was planned and not by when the judge was asked, so stored rows get the verdict of the live check.
func allowForLooks(trials []trial) {
	for _, t := range trials {
		if !t.paired() || t.first == nil {
			continue
		}
		growth := float64(t.MostRuns) / MinRuns
		for key, f := range t.first.found {
			f.p = stats.OverLooks(f.p, growth)
			t.first.found[key] = f
		}
		t.first.failuresAtBest.p = stats.OverLooks(t.first.failuresAtBest.p, growth)
	}
}

// sideBySideOutlook is Settled once one slowdown is shown, or no metric is in doubt.
func (a *attempt) sideBySideOutlook(judged judgement, levels levels) Outlook {
	outlook := Settled
	for key, weight := range a.weights() {
		switch f := a.found[key]; {
		case judged.metrics[key].Status == Regressed && f.isShown(weight*levels.promised):
			return Settled
		case a.inDoubt(metric.Of(key), f):
			outlook = Open
		}
	}
	return outlook
}

// isShown reports whether a metric that fails now needs no more pairs.
func (f measurement) isShown(level float64) bool {
	if f.ratioOf == nil {
		return 2*f.p <= level // In the whole check, a probe's failures may share their level with the endpoint's.
	}
	return f.size()-f.significantFrom(intervalTail) >= (1-margin)*f.least
}

// inDoubt reports whether a metric may yet fail: it looks worse, or the slowdown to rule out is still within its interval.
func (a *attempt) inDoubt(m metric.Metric, f measurement) bool {
	switch {
	case f.worse:
		return true
	case f.ratioOf == nil:
		return f.current-f.baseline > metric.Of(metric.Errors).Floor // So one stray request holds the check until the twentieth pair.
	case f.size() >= f.least && !m.OfApp:
		return false // An allowance explains it. The app's metrics have none.
	}
	own, m := a.options.forMetric(m)
	ruleOut := (1 + margin) * own.Tolerance
	if own.RuleOut > own.Tolerance {
		ruleOut = own.RuleOut // One within the tolerance is left to holdToRuleOut.
	}
	return f.size()+f.significantFrom(intervalTail) > math.Log1p(max(ruleOut*m.Drift, m.Floor/f.baseline))
}
