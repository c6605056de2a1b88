package stats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func TestSearchingThePairsFindsWhatListingThemWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.Float64Range(-100, 100), rapid.SampledFrom([]float64{0, 1, 2}))
		values, q := Sorted(rapid.SliceOfN(value, 1, 40).Draw(t, "values")), rapid.Float64Range(0, 1).Draw(t, "q")
		var listed []float64
		for i, a := range values {
			for _, b := range values[i:] {
				listed = append(listed, (a+b)/2)
			}
		}
		if got, want := pairMeans(values).quantile(q), Quantile(Sorted(listed), q); math.Abs(got-want) > 1e-9 {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestACentreOfValuesThatAreNoNumbersEnds(t *testing.T) {
	for _, odd := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		if got := HodgesLehmann([]float64{odd, 5, 5, 5, 5, 5, 5, 5, 5, -odd}).Value; got != 5 {
			t.Errorf("with %v the centre is %v", odd, got)
		}
	}
}

func BenchmarkHodgesLehmann(b *testing.B) {
	for _, n := range []int{20, 200} {
		values, random := make([]float64, n), rand.New(rand.NewPCG(1, 1))
		for i := range values {
			values[i] = random.NormFloat64()
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				HodgesLehmann(values)
			}
		})
	}
}
