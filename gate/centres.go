package gate

import (
	"math"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A reading is how a figure is read on each side, which differs where the current one gets an allowance.
type reading struct{ before, now metric.Figure }

func both(f metric.Figure) reading { return reading{f, f} }

// centres sums up the log of a positive figure in each round that has it, and in the current one.
func (c comparison) centres(r reading, centreOf stats.Centre) (rounds []summary, current stats.Estimate, measured bool) {
	var scatter []float64
	centreOf = c.allowingForQueue(centreOf)
	for i, samples := range c.reference {
		if values := logs(r.before.Of(samples)); len(values) >= leastValues {
			centre := centreOf(values)
			rounds = append(rounds, summary{centre, i, tallyOf(failure, samples).share()})
			scatter = append(scatter, centre.Error*math.Sqrt(float64(len(values))))
		}
	}
	values := logs(r.now.Of(c.current))
	if len(rounds) == 0 || len(values) < leastValues {
		return nil, current, false
	}
	// The scatter of requests is taken from the baseline. Were it taken from the
	// new round, a slowdown could excuse itself by being erratic.
	current = stats.Estimate{Value: centreOf(values).Value, Error: stats.Median(scatter) / math.Sqrt(float64(len(values)))}
	return rounds, current, true
}

// logShift compares a positive figure with the reference.
func (c comparison) logShift(m metric.Metric, r reading) (shift, bool) {
	if c.paired {
		return c.pairedShift(m, r)
	}
	shiftOf := func(centreOf stats.Centre) (shift, bool) {
		rounds, current, measured := c.centres(r, centreOf)
		if !measured {
			return shift{}, false
		}
		return shiftFromRounds(rounds, current, c.driftOf(m, rounds, 1)), true
	}
	s, measured := shiftOf(stats.MedianCentre)
	if !measured || s.p > c.options.Alpha {
		return s, measured
	}
	// A median leaps where two speeds are about equally common, so one more centre has to show the slowdown, if only at the full alpha.
	other, _ := shiftOf(stats.LowerQuartile)
	if other.p > c.options.Alpha {
		other, _ = shiftOf(stats.HodgesLehmann)
	}
	if other.p > c.options.Alpha {
		s.p = other.p
	}
	return s, true
}

// driftOf is how far a duration is assumed to move between rounds, where so much of it is the server's. It is the suite's drift,
// or more where requests scatter widely. Under load that scatter is the queue's, which the rounds' errors already hold.
// The first rounds may have been calm by luck, so against them it is at least the usual step of all.
func (c comparison) driftOf(m metric.Metric, rounds []summary, ownShare float64) float64 {
	drift := max(ownShare*m.Drift*c.options.Drift, c.whole[m.Key].step)
	if c.queued {
		return drift
	}
	return max(drift, driftPerError*usualError(rounds))
}
