package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// OverLooks turns the one-sided p-value of one look into the chance of so low a one at any look, while the
// sample grows by the given factor. It is Pocock's boundary for unbroken watching, by Siegmund's approximation.
func OverLooks(p, growth float64) float64 {
	if p <= 0 || p >= 0.5 || growth <= 1 {
		return p
	}
	z := -distuv.UnitNormal.Quantile(p)
	return min(0.5, p+z*distuv.UnitNormal.Prob(z)*math.Log(growth)/2)
}

// LowRanks compares two samples by the logarithms of their pooled ranks, which weighs the lowest values most.
// It is far sharper than a median where values have a firm lower edge and a long upper tail.
// It returns how far after lies above before, and the one-sided p-value, which raising after never raises.
// Both samples must be finite, and neither empty.
func LowRanks(before, after []float64) (shift Estimate, p float64) {
	ranks := newLowRanks(before, after)
	const deviations = 2
	width := ranks.shiftAt(-deviations) - ranks.shiftAt(deviations)
	return Estimate{Value: ranks.shiftAt(0), Error: width / (2 * deviations)}, distuv.UnitNormal.CDF(-ranks.deviations(0))
}

type lowRanks struct {
	// before and after are sorted.
	before, after []float64
	// scores has one for each pooled rank, scaled so that the sum of after's is a standard normal where the samples are alike.
	scores []float64
}

func newLowRanks(before, after []float64) lowRanks {
	m, n := float64(len(before)), float64(len(after))
	scores := make([]float64, len(before)+len(after))
	for i := range scores {
		scores[i] = math.Log(float64(i + 1))
	}
	mean, variance := stat.MeanVariance(scores, nil)
	for i := range scores {
		scores[i] = (scores[i] - mean) / math.Sqrt(variance*m*n/(m+n))
	}
	return lowRanks{Sorted(before), Sorted(after), scores}
}

// deviations is the statistic with the shift taken off after. A tie counts for before lying above.
func (r lowRanks) deviations(shift float64) float64 {
	sum, below := 0.0, 0
	for i, value := range r.after {
		for below < len(r.before) && r.before[below] < value-shift {
			below++
		}
		sum += r.scores[i+below]
	}
	return sum
}

// shiftAt finds the shift at which the statistic falls through so many deviations.
func (r lowRanks) shiftAt(deviations float64) float64 {
	const precision = 1e-7
	low, high := r.after[0]-r.before[len(r.before)-1], r.after[len(r.after)-1]-r.before[0]
	for high-low > precision {
		if middle := (low + high) / 2; r.deviations(middle) > deviations {
			low = middle
		} else {
			high = middle
		}
	}
	return (low + high) / 2
}
