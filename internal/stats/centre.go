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

// Centre returns the Hodges–Lehmann estimate of where values lie: the median of
// the means of all their pairs. It resists outliers as a median does and is
// nearly as precise as a mean. There must be at least one value.
func Centre(values []float64) Estimate {
	means := pairMeans(thin(Sorted(values)))
	// The signed-rank interval, read off at 1.5 deviations either side, gives the error.
	const deviations = 1.5
	reach := min(0.5, deviations*signedRankDeviation(len(values)))
	width := Quantile(means, 0.5+reach) - Quantile(means, 0.5-reach)
	return Estimate{Value: Quantile(means, 0.5), Error: max(0, width) / (2 * deviations)}
}

func thin(sorted []float64) []float64 {
	if len(sorted) <= maxPaired {
		return sorted
	}
	picked := make([]float64, maxPaired)
	for i := range picked {
		picked[i] = sorted[(2*i+1)*len(sorted)/(2*maxPaired)]
	}
	return picked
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
