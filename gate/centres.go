package gate

import (
	"maps"
	"math"
	"slices"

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
		return pairedLogShift(r, c.reference[0], c.current)
	}
	return c.byBothCentres(func(centreOf stats.Centre) (shift, bool) {
		rounds, current, measured := c.centres(r, centreOf)
		if !measured {
			return shift{}, false
		}
		return shiftFromRounds(rounds, current, c.driftOf(m, rounds, 1)), true
	})
}

// byBothCentres has a slowdown show in two kinds of centre, since a median leaps where two speeds are about equally common.
// The median has beaten the odds of the whole check by then, so the second is tested alone, at the full alpha.
func (c comparison) byBothCentres(shiftOf func(stats.Centre) (shift, bool)) (shift, bool) {
	s, measured := shiftOf(stats.MedianCentre)
	if measured && s.p <= c.options.Alpha {
		if second, _ := shiftOf(stats.HodgesLehmann); second.p > c.options.Alpha {
			s.p = second.p
		}
	}
	return s, measured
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

// pairedLogShift compares the log of a positive figure pair by pair, so that
// whatever both requests of a pair went through cancels.
func pairedLogShift(r reading, base, head []Sample) (shift, bool) {
	baseByRun, headByRun := logsBy(runOf, r.before, base), logsBy(runOf, r.now, head)
	var baseValues, differences []float64
	for _, run := range slices.Sorted(maps.Keys(baseByRun)) {
		if headValue, ok := headByRun[run]; ok {
			baseValues = append(baseValues, baseByRun[run])
			differences = append(differences, headValue-baseByRun[run])
		}
	}
	if len(differences) < leastValues {
		return shift{}, false
	}
	from, difference := stats.MedianCentre(baseValues), stats.HodgesLehmann(differences)
	noise := max(leastNoise, difference.Error)
	s := shift{from: from.Value, to: from.Value + difference.Value, noise: noise, sampling: noise, freedom: stats.Assured}

	// Ranks have no more to say once every pair is slower, and for few pairs they say too little
	// to fail a large suite. The size of the shift is then a second test, and each gets half the chance.
	s.p = stats.SignedRank(differences)
	if slices.Min(differences) > 0 {
		s.p = min(s.p, stats.Tail(s.size()/max(leastNoise, math.Sqrt2*from.Error), stats.Assured))
	}
	s.p = min(2*s.p, max(s.p, 0.5))
	return s, true
}

func runOf(s Sample) int { return s.Run }

// logsBy takes the median where several samples have one key.
func logsBy(key func(Sample) int, f metric.Figure, samples []Sample) map[int]float64 {
	all := map[int][]float64{}
	for _, sample := range samples {
		if value, ok := f(sample); ok {
			all[key(sample)] = append(all[key(sample)], math.Log(value))
		}
	}
	byKey := make(map[int]float64, len(all))
	for key, values := range all {
		byKey[key] = stats.Median(values)
	}
	return byKey
}
