package gate

import (
	"cmp"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	// intervalTail is what the 95% interval leaves out on each side.
	intervalTail = 0.025
	// missed is how often a slowdown that is stated as detectable is not caught.
	missed = 0.2
)

// A measurement is a metric compared, before alpha is shared out.
type measurement struct {
	shift
	// baseline and current are the metric in its own unit.
	baseline, current float64
	// measured is the metric without its allowances, where it has any, and adjusted is a duration's median with them.
	measured, adjusted finding.Change
	// worse and better mark a change that is large enough to matter.
	worse, better bool
	// repeats marks a metric that says nothing here beyond the one that it echoes.
	repeats bool

	// ratioOf turns a shift into a ratio to the baseline. It is nil for a share of the requests.
	ratioOf func(size float64) float64
	// least is the smallest shift that matters.
	least   float64
	reading reading

	// counts are those behind a share, and tailLine is, for the tail, the TTFT at which it starts.
	counts   counts
	tailLine float64
	// turn is the number of the turn that was compared, where one was.
	turn int
	// pooled counts the failures of the whole endpoint, where those make the case.
	pooled *tally
}

// change is the metric as measured.
func (f measurement) change() finding.Change {
	return cmp.Or(f.measured, finding.Change{Before: f.baseline, Now: f.current})
}

// measurements are those of one attempt against one reference. An unmeasured metric has none.
type measurements map[metric.Key]measurement

// A weighing gives each metric its part of a probe's alpha.
type weighing func(metric.Metric) float64

func tableWeights(m metric.Metric) float64 { return m.Weight }
func creepWeights(m metric.Metric) float64 { return m.CreepWeight }

// weights hands the part of each metric that only repeats another, or is unmeasured, to the one that it echoes.
func (found measurements) weights(table weighing) map[metric.Key]float64 {
	weights := map[metric.Key]float64{}
	for _, m := range metric.Table {
		owner := m.Key
		if f, measured := found[m.Key]; m.Echoes != "" && (!measured || f.repeats) {
			owner = m.Echoes
		}
		weights[owner] += table(m)
	}
	return weights
}

// A bar gives the p-value at or below which a metric fails. At 0 it is shown and not gated.
type bar func(metric.Key) float64

// results judges the metrics of the table that have a weight in it.
func (found measurements) results(table weighing, fails, promised bar) map[metric.Key]MetricResult {
	results := map[metric.Key]MetricResult{}
	for _, m := range metric.Table {
		f, measured := found[m.Key]
		switch {
		case table(m) == 0, m.IsOptional() && !measured:
		case !measured:
			results[m.Key] = MetricResult{Status: Unmeasured, P: 1}
		case f.repeats:
			results[m.Key] = f.echoing(m.Echoes, results[m.Echoes].Status, promised(m.Echoes))
		default:
			results[m.Key] = f.result(fails(m.Key), promised(m.Key))
		}
	}
	return results
}

func (f measurement) echoing(leader metric.Key, status Status, promised float64) MetricResult {
	result := f.result(0, promised)
	result.Repeats = leader
	if f.worse {
		result.Status = Same
		if status == Regressed || status == Suspect {
			result.Status = status
		}
	}
	return result
}

func (f measurement) result(fails, promised float64) MetricResult {
	result := MetricResult{Status: f.status(fails), Baseline: tidy(f.change().Before), Current: tidy(f.change().Now), P: tidy(f.p)}
	if f.ratioOf == nil {
		return result
	}
	reach := f.significantFrom(intervalTail)
	result.Ratio = tidy(f.ratioOf(f.size()))
	result.CI = [2]float64{tidy(f.ratioOf(f.size() - reach)), tidy(f.ratioOf(f.size() + reach))}
	if promised > 0 {
		result.Detectable = tidy(f.ratioOf(f.failsFrom(promised) + f.significantFrom(missed)))
	}
	return f.shown(result)
}

// failsFrom is the smallest shift that is both significant and large enough.
func (f measurement) failsFrom(level float64) float64 { return max(f.least, f.significantFrom(level)) }

func (f measurement) status(fails float64) Status {
	switch {
	case f.worse && fails > 0 && f.p <= fails:
		return Regressed
	case f.worse:
		return Suspect
	case f.better && f.p >= 1-intervalTail:
		return Improved
	default:
		return Same
	}
}

// tidy keeps six digits, so that 200 does not come back from its log as 199.99999999999991.
func tidy(value float64) float64 { return stats.Significant(value, 6) }

func anyRegressed(results ...map[metric.Key]MetricResult) bool {
	for _, metrics := range results {
		for _, metric := range metrics {
			if metric.Status == Regressed {
				return true
			}
		}
	}
	return false
}
