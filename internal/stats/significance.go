package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// Assured is the degrees of freedom of a spread that is taken as known. It leaves
// tails somewhat heavier than the normal's, as real timings have.
const Assured = 30

// Tail returns the chance that noise alone rises by more than so many standard
// deviations, when their size rests on so many degrees of freedom.
func Tail(deviations, freedom float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Survival(deviations)
}

// Deviations is the inverse of Tail.
func Deviations(tail, freedom float64) float64 {
	return -distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(tail)
}

// Discordant returns the one-sided p-value for pairs in which only the second had an
// event outnumbering those in which only the first had (McNemar's test, by likelihood ratio).
func Discordant(onlyFirst, onlySecond int) float64 {
	even, deviance := float64(onlyFirst+onlySecond)/2, 0.0
	for _, pairs := range []float64{float64(onlyFirst), float64(onlySecond)} {
		if pairs > 0 {
			deviance += 2 * pairs * math.Log(pairs/even)
		}
	}
	return Tail(math.Copysign(math.Sqrt(max(0, deviance)), float64(onlySecond-onlyFirst)), Assured)
}

// BinomialTail returns the chance of at least k in n, at a chance of p each.
func BinomialTail(k, n int, p float64) float64 {
	if k == 0 {
		return 1
	}
	return mathext.RegIncBeta(float64(k), float64(n-k+1), p)
}

// SignedRank returns Wilcoxon's one-sided p-value for differences lying above
// zero. Raising a difference never raises it. There must be at least one.
func SignedRank(differences []float64) float64 {
	negated := make([]float64, len(differences))
	for i, difference := range differences {
		negated[i] = -difference
	}
	// The mean of a pair is positive when one member exceeds the other's negative.
	positive := wins(differences, negated) + wins(differences, []float64{0})
	n := float64(len(differences))
	share := positive / (n * (n + 1))
	return distuv.UnitNormal.CDF((0.5 - share) / signedRankDeviation(len(differences)))
}

// MannWhitney returns the one-sided p-value for after lying above before, by
// the normal approximation. Neither may be empty.
func MannWhitney(before, after []float64) float64 {
	m, n := float64(len(before)), float64(len(after))
	const continuity = 0.5
	return distuv.UnitNormal.CDF((m*n/2 + continuity - wins(after, before)) / math.Sqrt(m*n*(m+n+1)/12))
}

// wins counts the pairs in which a value exceeds a rival. A tie counts half.
func wins(values, rivals []float64) float64 {
	rivals = Sorted(rivals)
	count := 0
	for _, value := range values {
		below, _ := slices.BinarySearch(rivals, value)
		notAbove, _ := slices.BinarySearch(rivals, math.Nextafter(value, math.Inf(1)))
		count += below + notAbove
	}
	return float64(count) / 2
}

// A Test is a p-value with its claim on the chance of a false alarm.
type Test struct {
	P, Weight float64
}

// HolmLevel shares alpha over tests by Holm's weighted method. A test is
// significant when its P is at most its Weight times the level returned.
// The total weight may exceed that of the tests; the rest goes unspent.
func HolmLevel(tests []Test, totalWeight, alpha float64) float64 {
	tests = slices.SortedFunc(slices.Values(tests), func(a, b Test) int {
		return cmp.Or(cmp.Compare(a.P/a.Weight, b.P/b.Weight), cmp.Compare(a.Weight, b.Weight))
	})
	level := alpha / totalWeight
	for _, test := range tests {
		next := alpha / max(totalWeight, test.Weight)
		if test.P > test.Weight*next {
			break
		}
		level = next
		totalWeight -= test.Weight
	}
	return level
}
