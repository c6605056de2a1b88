package engine

import (
	"fmt"
	"maps"
	"slices"
)

// A Summary is what the engine says of the requests that it served.
type Summary struct {
	// SinceStart is set when there was one reading, which covers the engine's whole life.
	SinceStart bool     `json:"since_start"`
	Metrics    []Metric `json:"metrics"`
	// Totals take their place for an engine that keeps no histograms.
	Totals []Total `json:"totals,omitempty"`
}

// A Total is a sum over all the requests.
type Total struct {
	Name  string  `json:"name"`
	Unit  string  `json:"unit"`
	Value float64 `json:"value"`
}

// A Metric is one histogram, over all of the server's engines and models. Its
// count and mean are exact; its percentiles are only as fine as the buckets.
type Metric struct {
	Name  string  `json:"name"`
	Unit  string  `json:"unit"`
	Count int     `json:"count"`
	Mean  float64 `json:"mean"`
	// Median and AtPercentile are bucket estimates.
	Median       Estimate `json:"p50"`
	AtPercentile Estimate `json:"at_percentile"`
}

// summarize describes the requests between two readings, or up to a single one.
// A metric that counted none is left out.
func summarize(readings []snapshot, percentile float64) (*Summary, error) {
	if len(readings) == 0 {
		return nil, nil
	}
	summary := &Summary{SinceStart: len(readings) == 1, Metrics: []Metric{}}
	before, after := snapshot{}, readings[len(readings)-1]
	if !summary.SinceStart {
		before = readings[0]
	}
	for _, metric := range metrics {
		total, err := metric.between(before, after)
		if err != nil {
			return nil, err
		}
		if total.count >= 1 {
			summary.Metrics = append(summary.Metrics, Metric{
				Name: metric.name, Unit: metric.unit, Count: int(total.count), Mean: total.sum / total.count * metric.scale,
				Median: total.quantile(0.5, metric.scale), AtPercentile: total.quantile(percentile/100, metric.scale),
			})
		}
	}
	for _, counter := range counters {
		total, err := counter.between(before, after)
		if err != nil {
			return nil, err
		}
		if total.count > 0 {
			summary.Totals = append(summary.Totals, Total{Name: counter.name, Unit: counter.unit, Value: total.count * counter.scale})
		}
	}
	return summary, nil
}

// between is what the metric gained from one reading to the other.
func (m metric) between(before, after snapshot) (*histogram, error) {
	at := slices.IndexFunc(m.families, func(family string) bool { return after.families[family] != nil })
	family := m.families[max(at, 0)]
	total, ok := difference(before.families[family], after.families[family])
	if !ok {
		return nil, fmt.Errorf("the counts in %s do not follow on from those in %s: "+
			"give the earlier reading first, and take both from one server that did not restart in between",
			after.source, before.source)
	}
	return total, nil
}

// difference adds up what each series gained. It reports false when one lost counts or went away.
func difference(before, after map[string]*histogram) (*histogram, bool) {
	total := newHistogram()
	for _, labels := range slices.Sorted(maps.Keys(after)) {
		total.add(after[labels], 1)
	}
	for _, labels := range slices.Sorted(maps.Keys(before)) {
		if later := after[labels]; later == nil || !later.follows(before[labels]) {
			return nil, false
		}
		total.add(before[labels], -1)
	}
	return total, true
}
