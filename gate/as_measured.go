package gate

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A metric is tested with its allowances, and shown without them.

// asMeasured returns the comparison with the samples as they were before models and prompts were put on one scale.
func (c comparison) asMeasured() comparison {
	c.reference, c.current = c.rawReference[:len(c.reference)], c.rawCurrent
	return c
}

// without leaves some rounds out of the reference.
func (c comparison) without(wild []summary) comparison {
	var kept [][]Sample
	for i, samples := range c.reference {
		if !slices.ContainsFunc(wild, func(round summary) bool { return round.round == i }) {
			kept = append(kept, samples)
		}
	}
	c.reference = kept
	return c
}

// medians returns the median now, and the geometric mean of the reference's medians.
func (c comparison) medians(r reading) finding.Change {
	sum, rounds := 0.0, 0.0
	for _, samples := range c.reference {
		if values := r.before.Of(samples); len(values) >= leastValues {
			sum += math.Log(stats.Median(values))
			rounds++
		}
	}
	now := r.now.Of(c.current)
	if rounds == 0 || len(now) == 0 {
		return finding.Change{}
	}
	return finding.Change{Before: exp(sum / rounds), Now: stats.Median(now)}
}

// withMeasured gives a duration, which was tested by its reading, the figures that a stopwatch would show.
func (c comparison) withMeasured(found measurement, f metric.Figure) measurement {
	counted := c.without(found.wild)
	found.measured, found.adjusted = c.asMeasured().without(found.wild).medians(both(f)), counted.medians(found.reading)
	return found
}

// An Adjusted holds a metric's figures as they were tested: with its allowances, and with failed requests as the slowest.
type Adjusted struct {
	Baseline float64    `json:"baseline"`
	Current  float64    `json:"current"`
	Ratio    float64    `json:"ratio"`
	CI       [2]float64 `json:"ci"`
}

// shown turns a result as it was tested into one as it was measured. What was tested stays beside it, where that reads otherwise.
func (f measurement) shown(result MetricResult) MetricResult {
	const onePercent = 0.01 // Reports round a change to that.
	if f.measured.Before == 0 || f.adjusted.Before == 0 {
		return result
	}
	tested := Adjusted{tidy(f.adjusted.Before), tidy(f.adjusted.Now), result.Ratio, result.CI}
	allowed := (f.measured.Now / f.measured.Before) / (f.adjusted.Now / f.adjusted.Before)
	if math.Abs(allowed-1) >= onePercent {
		result.Adjusted = &tested
	}
	result.Ratio, result.CI = tidy(allowed*result.Ratio), [2]float64{tidy(allowed * result.CI[0]), tidy(allowed * result.CI[1])}
	return result
}
