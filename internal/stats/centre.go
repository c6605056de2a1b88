package stats

import (
	"math"
	"slices"
)

// maxPaired bounds the values that are paired with each other. A larger sample
// is stood in for by that many of its quantiles, so memory stays constant.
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
	return middleOf(Sorted(values), 0.5/math.Sqrt(float64(len(values))))
}

// HodgesLehmann is the median of the means of all pairs of values. It is nearly
// as precise as a mean, but follows a slow minority of more than a quarter or so.
func HodgesLehmann(values []float64) Estimate {
	return middleOf(pairMeans(Thin(Sorted(values), maxPaired)), signedRankDeviation(len(values)))
}

// middleOf reads a median and its error off sorted values, given the standard
// deviation of the share of them that lie above the true centre.
func middleOf(sorted []float64, shareDeviation float64) Estimate {
	// A narrower interval is jumpy, and a wider one reaches into the outliers.
	const deviations = 1.5
	reach := min(0.5, deviations*shareDeviation)
	width := Quantile(sorted, 0.5+reach) - Quantile(sorted, 0.5-reach)
	return Estimate{Value: Quantile(sorted, 0.5), Error: max(0, width) / (2 * deviations)}
}

// pairMeans returns the sorted means of all pairs, each value with itself included.
func pairMeans(values []float64) []float64 {
	means := make([]float64, 0, len(values)*(len(values)+1)/2)
	for i, a := range values {
		for _, b := range values[i:] {
			means = append(means, (a+b)/2)
		}
	}
	slices.Sort(means)
	return means
}

// signedRankDeviation is the standard deviation of the share of pair means that
// lie above the true centre of n values.
func signedRankDeviation(count int) float64 {
	n := float64(count)
	return math.Sqrt((2*n + 1) / (6 * n * (n + 1)))
}
