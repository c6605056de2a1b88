package stats

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// isOrdered reports whether high and low values stand together more than in all but byChance of their shuffles.
// The same values always get the same shuffles.
func isOrdered(values []float64) bool {
	const shuffles = 2000
	offsets := slices.Clone(values)
	floats.AddConst(-stat.Mean(values, nil), offsets)
	observed, matched := clustering(offsets), 0
	random := rand.New(rand.NewPCG(1, 1))
	for range shuffles {
		random.Shuffle(len(offsets), func(i, j int) { offsets[i], offsets[j] = offsets[j], offsets[i] })
		if clustering(offsets) >= observed {
			matched++
		}
		if matched >= byChance*shuffles {
			return false
		}
	}
	return true
}

// clustering sums the products of all pairs of offsets, each as often as a shortest level could hold both.
func clustering(offsets []float64) float64 {
	sum := 0.0
	for apart := 1; apart < Lasting; apart++ {
		sum += float64(Lasting-apart) * floats.Dot(offsets[apart:], offsets[:len(offsets)-apart])
	}
	return sum
}

// plainAt reports whether the values of a shortest level from an index on all differ plainly from as many before it.
func (s StepSearch) plainAt(at int) bool {
	if s.Plain == 0 || at < Lasting || at+Lasting > len(s.measured) {
		return false
	}
	before, after := s.measured[at-Lasting:at], s.measured[at:at+Lasting]
	return slices.Min(after)-slices.Max(before) >= s.Plain || slices.Min(before)-slices.Max(after) >= s.Plain
}

// bunchChance is the chance that the shorter of two levels is only the series' odd values, fallen side by side.
// It is 0 where no value elsewhere is like that level's.
func bunchChance(values []float64, a, b Level) float64 {
	if b.count() < a.count() {
		a, b = b, a
	}
	halfway := (a.Centre + b.Centre) / 2
	odd, inside := 0, 0
	for i, value := range values {
		if (value > halfway) != (a.Centre > halfway) || a.Outlier(value) {
			continue
		}
		odd++
		if a.Start <= i && i < a.End {
			inside++
		}
	}
	if odd == inside {
		return 0
	}
	n := float64(len(values))
	places := n - a.count() + 1
	if a.Start == 0 || a.End == len(values) {
		places = 2
	}
	return places * BinomialTail(inside, a.End-a.Start, float64(odd-1)/(n-1))
}
