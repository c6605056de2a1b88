package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// ReasonNotRuledOut is the reason for an inconclusive verdict where nothing failed, but Policy.RuleOut was not met.
const ReasonNotRuledOut Reason = "not_ruled_out"

// tested returns the ratio and the upper end of its interval, with the metric's allowances.
func (r MetricResult) tested() (ratio, upper float64) {
	if r.Adjusted != nil {
		return r.Adjusted.Ratio, r.Adjusted.CI[1]
	}
	return r.Ratio, r.CI[1]
}

// ruledOut returns, for each duration that was a test of its own, the ratio beyond which a slowdown is ruled out.
// The control may sharpen that of the first token, though never to less than was measured.
func ruledOut(results map[metric.Key]MetricResult) map[metric.Key]float64 {
	bounds := map[metric.Key]float64{}
	for _, m := range metric.Table {
		if result := results[m.Key]; !m.IsShare && !m.OfTurns && result.Detectable > 0 && result.Repeats == "" {
			_, bounds[m.Key] = result.tested()
		}
	}
	if net, sharper := bounds[metric.NetTTFT]; sharper {
		bounds[metric.TTFT] = min(bounds[metric.TTFT], max(net, results[metric.TTFT].Ratio))
		delete(bounds, metric.NetTTFT)
	}
	return bounds
}

// holdToRuleOut says what each pass ruled out, and doubts the one that falls short of the policy.
func (r *Report) holdToRuleOut() {
	for i := range r.Probes {
		probe := &r.Probes[i]
		if probe.Verdict != Pass {
			continue
		}
		probe.RuledOut = ruledOut(probe.Metrics)
		if r.Policy.RuleOut == 0 || r.Policy.Edits.Accepted && probe.Input.Against != nil {
			continue
		}
		if open, found := r.Policy.notRuledOut(*probe); found {
			probe.Verdict, probe.Reason, probe.Cause = Inconclusive, ReasonNotRuledOut, finding.Of(open)
			probe.Recordable, probe.Outlook = false, Open
		}
	}
}

// notRuledOut finds the first duration whose interval still holds the slowdown to rule out.
func (p Policy) notRuledOut(probe ProbeResult) (finding.NotRuledOut, bool) {
	p = p.forProbe(probe.Input.nameInSuite())
	for _, m := range metric.Table {
		bound := probe.RuledOut[m.Key] // It is 0 for a metric that was not tested.
		own, m := p.forMetric(m)
		result := probe.Metrics[m.Key]
		floor := m.Floor / result.Baseline
		ratio, _ := result.tested()
		allowedFor := result.Status == Same && ratio-1 > max(own.Tolerance, floor)
		wanted := 1 + max(own.RuleOut*m.Drift, floor)
		if bound > wanted && !allowedFor {
			return finding.NotRuledOut{Metric: m.Key, Wanted: wanted, Bound: bound}, true
		}
	}
	return finding.NotRuledOut{}, false
}
