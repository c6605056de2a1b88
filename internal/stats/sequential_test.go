package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestOverLooksBoundsTheChanceOfAnyLook(t *testing.T) {
	const walks, first, last, deviations = 5000, 10, 120, 2.5
	random, crossed := rand.New(rand.NewPCG(1, 1)), 0.0
	for range walks {
		sum := 0.0
		for n := 1.0; n <= last; n++ {
			sum += random.NormFloat64()
			if n >= first && sum > deviations*math.Sqrt(n) {
				crossed++
				break
			}
		}
	}
	bound := OverLooks(distuv.UnitNormal.CDF(-deviations), last/first)
	if share := crossed / walks; share > bound || share < bound/2 {
		t.Errorf("%.3f of the walks crossed, want a little under %.3f", share, bound)
	}
}

func TestLowRanksHoldsItsLevelAndIsSharpOnALongTail(t *testing.T) {
	const draws, size, shift = 2000, 30, 0.5
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(from float64) []float64 {
		values := make([]float64, size)
		for i := range values {
			values[i] = from + random.ExpFloat64()
		}
		return values
	}
	var alarms, covered, caught, caughtByPlainRanks float64
	countIf := func(share *float64, holds bool) {
		if holds {
			*share += 1.0 / draws
		}
	}
	for range draws {
		before, after := draw(0), draw(shift)
		_, unchanged := LowRanks(before, draw(0))
		found, p := LowRanks(before, after)
		countIf(&alarms, unchanged < 0.05)
		countIf(&covered, math.Abs(found.Value-shift) < 2*found.Error)
		countIf(&caught, p < 0.01)
		countIf(&caughtByPlainRanks, MannWhitney(before, after) < 0.01)
	}
	if alarms > 0.07 || covered < 0.92 || caught < caughtByPlainRanks+0.1 {
		t.Errorf("alarms %.2f, covered %.2f, caught %.2f against %.2f by plain ranks", alarms, covered, caught, caughtByPlainRanks)
	}
}
