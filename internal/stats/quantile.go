// Package stats holds the centres, quantiles and tests that tokenlag uses, built on gonum.
package stats

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
)

// Sorted returns the values in rising order, and leaves the argument as it is.
func Sorted(values []float64) []float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted
}

// Quantile interpolates the q-th quantile (0 to 1) of sorted values linearly,
// as R and NumPy do. It is NaN when there are none.
func Quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	return stat.Quantile(q, stat.Linear, sorted, nil)
}

// Median returns the median of values in any order. It is NaN when there are none.
func Median(values []float64) float64 {
	return Quantile(Sorted(values), 0.5)
}

// Round keeps so many decimals, which drops the dust of binary arithmetic.
func Round(value float64, decimals int) float64 {
	if math.Abs(value) > 1e9 {
		return value // it has no more decimals, and could overflow
	}
	scale := math.Pow10(decimals)
	return math.Round(value*scale) / scale
}

// Significant rounds a value to that many significant digits.
func Significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}

// Thin returns sorted values as they are or, of more than most, that many at evenly spaced ranks.
func Thin(sorted []float64, most int) []float64 {
	if len(sorted) <= most {
		return sorted
	}
	picked := make([]float64, most)
	for i := range picked {
		picked[i] = sorted[(2*i+1)*len(sorted)/(2*most)]
	}
	return picked
}
