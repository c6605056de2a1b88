package summary

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Spread is the distribution of one figure.
type Spread struct {
	N   int     `json:"n"`
	Min float64 `json:"min"`
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
	// SupportedUpTo is the highest of these percentiles that has at least one
	// whole value beyond it, or 0: p95 takes 20 values and p99 takes 100.
	SupportedUpTo int `json:"supported_up_to"`

	// Shape holds evenly spaced values in rising order, enough to draw from.
	Shape []float64 `json:"-"`
}

const shapeSize = 1000

// Percentiles are those that a Spread holds.
var Percentiles = []int{50, 90, 95, 99}

// Percentile returns one of Percentiles. It is NaN for a figure that was not measured.
func (s *Spread) Percentile(percentile int) float64 {
	if s == nil {
		return math.NaN()
	}
	return []float64{s.P50, s.P90, s.P95, s.P99}[slices.Index(Percentiles, percentile)]
}

// Median is NaN for a figure that was not measured.
func (s *Spread) Median() float64 { return s.Percentile(50) }

// newSpread describes n values, of which at returns the one of each rank.
func newSpread(n int, at func(rank int) float64) *Spread {
	if n == 0 {
		return nil
	}
	quantile := func(q float64) float64 {
		rank, between := math.Modf(q * float64(n-1))
		return stats.Round(stats.Quantile([]float64{at(int(rank)), at(min(int(rank)+1, n-1))}, between), 6)
	}
	s := &Spread{N: n, Min: quantile(0), P50: quantile(0.5), P90: quantile(0.9), P95: quantile(0.95), P99: quantile(0.99), Max: quantile(1)}
	for _, percentile := range Percentiles {
		if n*(100-percentile) >= 100 {
			s.SupportedUpTo = percentile
		}
	}
	s.Shape = make([]float64, min(n, shapeSize))
	for i := range s.Shape {
		s.Shape[i] = at((2*i + 1) * n / (2 * len(s.Shape)))
	}
	return s
}

// A column is one figure of many requests.
type column []float64

func (c *column) addIf(value float64, known bool) {
	if known {
		*c = append(*c, value)
	}
}

func (c column) spread() *Spread {
	slices.Sort(c)
	return newSpread(len(c), func(rank int) float64 { return c[rank] })
}
