package loadtest

import (
	"iter"
	"math"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// requestsAt is how many requests a step at this rate sends, over all shards.
func (p *Plan) requestsAt(rate float64) int {
	return int(math.Round(rate * p.Duration.Seconds()))
}

// arrivals returns each request of a step with the time at which it is due. Every
// shard computes the same schedule and sends its own part of it.
func (p *Plan) arrivals(rate float64) iter.Seq2[int, time.Duration] {
	count := p.requestsAt(rate)
	var shares iter.Seq2[int, float64]
	switch p.Arrivals {
	case suite.ArrivalsConstant:
		shares = bursts(count, 1)
	case suite.ArrivalsBurst:
		shares = bursts(count, p.Burst)
	default:
		shares = typicalPoisson(count, uint64(p.Seed))
	}
	return func(yield func(int, time.Duration) bool) {
		for i, share := range shares {
			if !yield(i, time.Duration(share*float64(p.Duration))) {
				return
			}
		}
	}
}

// bursts yields evenly spaced groups of arrivals, each as the share of the step that has passed.
func bursts(count, size int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for i := range count {
			if !yield(i, float64(i-i%size)/float64(count)) {
				return
			}
		}
	}
}

// A mix chooses the probe of each run by weight.
type mix struct {
	// bounds are the running totals of the weights.
	bounds []float64
}

func newMix(probes []suite.Probe) mix {
	var m mix
	total := 0.0
	for _, probe := range probes {
		total += weight(probe)
		m.bounds = append(m.bounds, total)
	}
	return m
}

func weight(probe suite.Probe) float64 {
	if probe.Weight > 0 {
		return probe.Weight
	}
	return 1
}

// pick steps through the weights by the golden ratio. Unlike random draws this
// keeps the shares right in a short step, and unlike a rotation it gives every
// shard the whole mix.
func (m mix) pick(run int) int {
	last := len(m.bounds) - 1
	_, position := math.Modf(float64(run) * math.Phi)
	for i, bound := range m.bounds {
		if position*m.bounds[last] < bound {
			return i
		}
	}
	return last
}
