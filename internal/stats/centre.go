package stats

import (
	"math"
	"slices"
)

// maxPaired bounds the values that are paired with each other. A larger sample
// is stood in for by that many of its quantiles.
const maxPaired = 200

// An Estimate is a figure with its standard error.
type Estimate struct {
	Value, Error float64
}

// A Centre estimates where values lie. There must be at least one.
type Centre func(values []float64) Estimate

// MedianCentre is the median. A slow minority does not move it, but it leaps
// when two speeds are about equally common.
func MedianCentre(values []float64) Estimate {
	sorted := Sorted(values)
	return middleOf(func(q float64) float64 { return Quantile(sorted, q) }, 0.5/math.Sqrt(float64(len(values))))
}

// LowerQuartile is the value that the quickest quarter stays within. A slow spell hardly moves it.
func LowerQuartile(values []float64) Estimate {
	const quarter = 0.25
	sorted := Sorted(values)
	shifted := func(q float64) float64 { return Quantile(sorted, max(0, q-quarter)) }
	return middleOf(shifted, math.Sqrt(quarter*(1-quarter)/float64(len(values))))
}

// HodgesLehmann is the median of the means of all pairs of values. It is nearly
// as precise as a mean, but follows a slow minority of more than a quarter or so.
func HodgesLehmann(values []float64) Estimate {
	sorted := Thin(Sorted(values), maxPaired)
	// The search needs means that can be put in order.
	sorted = slices.DeleteFunc(sorted, func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) })
	if len(sorted) == 0 {
		return MedianCentre(values)
	}
	return middleOf(pairMeans(sorted).quantile, signedRankDeviation(len(values)))
}

// middleOf reads a median and its error off the quantiles of some values, given the standard
// deviation of the share of them that lie above the true centre.
func middleOf(quantile func(float64) float64, shareDeviation float64) Estimate {
	// A narrower interval is jumpy, and a wider one reaches into the outliers.
	const deviations = 1.5
	reach := min(0.5, deviations*shareDeviation)
	width := quantile(0.5+reach) - quantile(0.5-reach)
	return Estimate{Value: quantile(0.5), Error: max(0, width) / (2 * deviations)}
}

// signedRankDeviation is the standard deviation of the share of pair means that
// lie above the true centre of n values.
func signedRankDeviation(count int) float64 {
	n := float64(count)
	return math.Sqrt((2*n + 1) / (6 * n * (n + 1)))
}
