package stats

import (
	"gonum.org/v1/gonum/stat"
)

// Requests under load wait behind each other, so neighbours are alike, and many of them say less
// than their number suggests. How much less shows in how the stretches of a test differ.
const (
	mostStretches = 10
	leastStretch  = 5
)

// Stretches cuts values into consecutive parts of about equal length. There is none if they are too few for two.
func Stretches[T any](values []T) [][]T {
	count := min(mostStretches, len(values)/leastStretch)
	if count < 2 {
		return nil
	}
	parts := make([][]T, count)
	for i := range parts {
		parts[i] = values[i*len(values)/count : (i+1)*len(values)/count]
	}
	return parts
}

// VarianceOfStretches returns how a figure varies from one stretch to the next, and how many there are.
func VarianceOfStretches[T any](values []T, figure func([]T) float64) (variance float64, count int) {
	var figures []float64
	for _, part := range Stretches(values) {
		figures = append(figures, figure(part))
	}
	if len(figures) == 0 {
		return 0, 0
	}
	return stat.Variance(figures, nil), len(figures)
}

// Swell is the variance between stretches that is left when that of independent values is taken away.
func Swell[T any](values []T, estimate func([]T) Estimate) float64 {
	variance, count := VarianceOfStretches(values, func(part []T) float64 { return estimate(part).Value })
	if count == 0 {
		return 0
	}
	own := estimate(values).Error
	return max(0, variance-float64(count)*own*own)
}

// Share is the part of the events that happened.
func Share(events []bool) float64 {
	happened := 0
	for _, event := range events {
		if event {
			happened++
		}
	}
	return float64(happened) / float64(max(len(events), 1))
}

// ClumpedTail is BinomialTail for events in their order, which count for as many independent ones as would vary as much.
func ClumpedTail(events []bool, p float64) float64 {
	share, n := Share(events), float64(len(events))
	if variance, count := VarianceOfStretches(events, Share); variance > 0 {
		n = min(n, float64(count)*max(1, share*(1-share)/variance))
	}
	const rounding = 1e-9
	happened := int(share*n + rounding)
	if share > 0 {
		happened = max(happened, 1)
	}
	return BinomialTail(happened, int(n), p)
}
