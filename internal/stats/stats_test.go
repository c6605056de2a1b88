package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func near(t *testing.T, name string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func TestCentres(t *testing.T) {
	// The means of the pairs of 1, 2 and 9 are 1, 1.5, 2, 5, 5.5 and 9.
	near(t, "Hodges-Lehmann", HodgesLehmann([]float64{9, 1, 2}).Value, 3.5, 0)
	near(t, "median", MedianCentre([]float64{9, 1, 2, 4}).Value, 3, 0)
	for _, centre := range []Centre{HodgesLehmann, MedianCentre} {
		for _, values := range [][]float64{{7}, {7, 7, 7, 7}} {
			if got := centre(values); got != (Estimate{Value: 7}) {
				t.Errorf("%v: %+v", values, got)
			}
		}
	}
}

func TestErrorsMatchTheScatterOfTheCentres(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, centre := range map[string]Centre{"Hodges-Lehmann": HodgesLehmann, "median": MedianCentre} {
		for _, size := range []int{30, 300} {
			var centres, errors []float64
			for range 60 {
				values := make([]float64, size)
				for i := range values {
					values[i] = random.NormFloat64()
				}
				estimate := centre(values)
				centres, errors = append(centres, estimate.Value), append(errors, estimate.Error)
			}
			near(t, name+": stated over true error", stat.Mean(errors, nil)/stat.StdDev(centres, nil), 1, 0.2)
		}
	}
}

func TestTail(t *testing.T) {
	near(t, "the tabled 97.5% point of t with 30 degrees", Deviations(0.025, 30), 2.042, 0.001)
	near(t, "its tail", Tail(2.042, 30), 0.025, 0.0001)
	near(t, "the same point with 4 degrees", Deviations(0.025, 4), 2.776, 0.001)
	near(t, "5 or more in 30 at 5%", BinomialTail(5, 30, 0.05), 0.0156, 0.0001)
	near(t, "as many pairs either way", Discordant(6, 6), 0.5, 0)
	near(t, "20 pairs against 40, where the exact test gives 0.0067", Discordant(20, 40), 0.0067, 0.001)
}

func TestRankTests(t *testing.T) {
	// The positive ranks sum to 13, against a mean of 7.5 and a variance of 13.75: z is 1.483.
	near(t, "signed rank", SignedRank([]float64{1, -2, 3, 4, 5}), 0.0690, 0.0001)
	near(t, "signed rank of ties", SignedRank([]float64{0, 0, 0}), 0.5, 0)
	// U is 8, against a mean of 4.5 and a variance of 5.25: z is 1.309 with the continuity correction.
	near(t, "Mann-Whitney", MannWhitney([]float64{1, 2, 4}, []float64{3, 5, 6}), 0.0952, 0.0001)
}

func TestHolmLevel(t *testing.T) {
	for _, c := range []struct {
		tests []Test
		want  float64
	}{
		{nil, 0.015},
		{[]Test{{0.016, 1}, {0.02, 1}}, 0.015},
		{[]Test{{0.019, 1}, {0.001, 1}, {0.5, 1}}, 0.02},
		{[]Test{{0.029, 1}, {0.03, 2}}, 0.03},
	} {
		near(t, "level", HolmLevel(c.tests, 4, 0.06), c.want, 1e-12)
	}
}
