package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// intervalTail is what the 95% interval leaves out on each side.
const intervalTail = 0.025

var (
	intervalDeviations = stats.Deviations(intervalTail)
	// powerDeviations lifts what is stated as detectable to where it is caught four times in five.
	powerDeviations = stats.Deviations(0.2)
)

// A measurement is a measured metric, before alpha is shared out.
type measurement struct {
	shift
	// baseline and current are the metric in its own unit.
	baseline, current float64
	// worse and better mark a change that is large enough to matter.
	worse, better bool
	// ratioOf turns a shift into a ratio to the baseline. It is nil for a share.
	ratioOf func(size float64) float64
	// least is the smallest shift that matters.
	least float64
	// tailLine is, for the tail, the TTFT at which it starts.
	tailLine float64
}

// measurements are those of one attempt against one reference. An unmeasured metric has none.
type measurements map[Metric]measurement

// A weighing gives each metric its part of a probe's alpha.
type weighing func(metric.Metric) float64

func weights(m metric.Metric) float64      { return m.Weight }
func creepWeights(m metric.Metric) float64 { return m.CreepWeight }

func (found measurements) tests(weight weighing) []stats.Test {
	var tests []stats.Test
	for _, m := range metric.Table {
		if found[m.Key].worse && weight(m) > 0 {
			tests = append(tests, stats.Test{P: found[m.Key].p, Weight: weight(m)})
		}
	}
	return tests
}

// A bar gives the p-value at or below which a metric fails.
type bar func(metric.Metric) float64

func weighted(weight weighing, level float64) bar {
	return func(m metric.Metric) float64 { return weight(m) * level }
}

// unreachable is the bar of a comparison that is shown and not gated.
func unreachable(metric.Metric) float64 { return 0 }

// results judges the metrics that have a weight.
func (found measurements) results(weight weighing, fails, promised bar) map[Metric]MetricResult {
	results := map[Metric]MetricResult{}
	for _, m := range metric.Table {
		switch f, measured := found[m.Key]; {
		case weight(m) == 0:
		case measured:
			results[m.Key] = f.result(fails(m), promised(m))
		default:
			results[m.Key] = MetricResult{Status: Unmeasured, P: 1}
		}
	}
	return results
}

func (f measurement) change() finding.Change {
	return finding.Change{Before: f.baseline, Now: f.current}
}

func (f measurement) result(fails, promised float64) MetricResult {
	result := MetricResult{Status: f.status(fails), Baseline: tidy(f.baseline), Current: tidy(f.current), P: tidy(f.p)}
	if f.ratioOf == nil {
		return result
	}
	reach := intervalDeviations * f.noise
	result.Ratio = tidy(f.ratioOf(f.size()))
	result.CI = [2]float64{tidy(f.ratioOf(f.size() - reach)), tidy(f.ratioOf(f.size() + reach))}
	if promised > 0 {
		failsFrom := max(f.least, stats.Deviations(promised)*f.noise)
		result.Detectable = tidy(f.ratioOf(failsFrom + powerDeviations*f.noise))
	}
	return result
}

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

func anyRegressed(results ...map[Metric]MetricResult) bool {
	for _, metrics := range results {
		for _, metric := range metrics {
			if metric.Status == Regressed {
				return true
			}
		}
	}
	return false
}

// tidy keeps six digits, so that 200 does not come back from its log as 199.99999999999991.
func tidy(value float64) float64 { return stats.Significant(value, 6) }
