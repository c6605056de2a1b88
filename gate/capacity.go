package gate

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Sweep is what a search for the capacity found, in requests a second. Its Round holds the search's first step.
type Sweep struct {
	// Capacity is the highest rate that met the target, and Missed the lowest that did not. Each is 0 if there was none.
	Capacity float64 `json:"capacity"`
	Missed   float64 `json:"missed_at,omitempty"`
	// Terms are a hash of what else sets a capacity: the target, the length of a step and the mix.
	// They are empty where the round is no sweep.
	Terms string `json:"terms"`
}

// IsSweep reports whether the round opens a search for the capacity.
func (r Round) IsSweep() bool { return r.Load.Sweep.Terms != "" }

// canTell reports whether the search went far enough to set the capacity against a rate.
func (s Sweep) canTell(rate float64) bool {
	return s.Capacity >= rate || s.Missed > 0 && s.Missed <= max(rate, markedly*s.Capacity)
}

func (t loadTest) isSweep() bool { return t.probes[0].Current.IsSweep() }

// holdCapacity judges a sweep by the one test of an objective. chance is that of missing the target at so low a rate.
func (t loadTest) holdCapacity(least, alpha float64, chance func(missed float64) float64) LimitResult {
	result := LimitResult{Metric: metric.Capacity, Probes: namesOf(t.probes), Min: least}
	round := t.probes[0].Current
	second := round.secondCounts(func(second Round) bool { return second.Load.Sweep.canTell(least) })
	if second {
		result.SecondCounted = result.Probes
	}
	chanceOf := func(sweep Sweep) float64 {
		if sweep.Missed == 0 {
			return 1
		}
		return chance(sweep.Missed)
	}
	first, counted := round.Load.Sweep, round.attempt(second).Load.Sweep
	if !first.canTell(least) {
		first = counted // A sweep that could not tell clears nothing.
	}
	result.Figure, result.MissedAt = &counted.Capacity, counted.Missed
	result.decide(chanceOf(first), chanceOf(counted), alpha, counted.Capacity < least)
	if result.Status != LimitMissed && !counted.canTell(least) {
		result.Status, result.Met = LimitUnmeasured, false
	}
	return result
}

// holdLeastCapacity misses a limit where the sweep saw the target missed at a rate that is lower by the drift.
func (p Policy) holdLeastCapacity(test loadTest, limit Limit, alpha float64) LimitResult {
	return test.holdCapacity(limit.Min, alpha, func(missed float64) float64 {
		if missed <= limit.Min/(1+p.Drift) {
			return 0
		}
		return 1
	})
}

// compareCapacity makes a limit of the baseline's capacity, less its noise. Half of it is never put down to noise.
func (p Policy) compareCapacity(test loadTest, alpha float64) LimitResult {
	earlier := test.earlierCapacities()
	if len(earlier) == 0 {
		sweep := test.probes[0].Current.Load.Sweep
		return LimitResult{
			Metric: metric.Capacity, Probes: namesOf(test.probes), AgainstBaseline: true,
			Figure: &sweep.Capacity, MissedAt: sweep.Missed, Status: LimitUnmeasured, P: 1,
		}
	}
	unchanged := p.fallOfCapacity(earlier, earlier[0])
	before := stats.Significant(exp(-unchanged.from), 3)
	half, tolerated := before/doubled, before/(1+p.Tolerance)
	least := max(half, min(tolerated, before*exp(-unchanged.significantFrom(alpha))))
	result := test.holdCapacity(stats.Significant(least, 3), alpha, func(missed float64) float64 {
		switch {
		case missed <= half:
			return 0
		case missed > tolerated:
			return 1
		default:
			return p.fallOfCapacity(earlier, missed).p
		}
	})
	result.AgainstBaseline, result.Baseline = true, &before
	// Measured from the first rounds too, so that small falls do not join the baseline one after another.
	first := stats.Median(earlier[:min(len(earlier), FirstRounds)])
	if result.Status == LimitWithin && *result.Figure < max(before, first)/(1+p.Tolerance) {
		result.Status = LimitInDoubt
	}
	return result
}

// earlierCapacities are those found on the same terms, oldest first. Each probe keeps a copy of them,
// and the one with the fewest was started anew last.
func (t loadTest) earlierCapacities() []float64 {
	kept := make([][]float64, len(t.probes))
	for i, probe := range t.probes {
		for _, round := range probe.Baseline {
			sweep := round.Load.Sweep
			if sweep.Capacity > 0 && sweep.Terms == probe.Current.Load.Sweep.Terms && !round.Request.Differs(probe.Current.Request) {
				kept[i] = append(kept[i], sweep.Capacity)
			}
		}
	}
	return slices.MinFunc(kept, func(a, b []float64) int { return len(a) - len(b) })
}

// fallOfCapacity sets a rate against the earlier capacities by the model of any baseline's rounds.
// It compares their inverses, the time between requests, for which more is worse.
func (p Policy) fallOfCapacity(earlier []float64, rate float64) shift {
	rounds := make([]summary, len(earlier))
	for i, capacity := range earlier {
		rounds[i] = summary{stats.Estimate{Value: -math.Log(capacity)}, i, 0}
	}
	return shiftFromRounds(rounds, stats.Estimate{Value: -math.Log(rate)}, p.Drift)
}

// holdSweep judges the capacity. Against a baseline, another model sets it aside as it does latency.
func (r *Report) holdSweep(test loadTest, alpha float64) {
	names := namesOf(test.probes)
	rerouted := slices.ContainsFunc(r.ProbesWith(Reroute), func(p ProbeResult) bool { return !p.Gated && slices.Contains(names, p.Name) })
	if !rerouted {
		held := r.Policy.compareCapacity(test, alpha)
		r.Limits = append(r.Limits, held)
		for i := range r.Probes {
			ordinary := held.Status == LimitWithin && len(held.SecondCounted) == 0
			r.Probes[i].Recordable = r.Probes[i].Recordable && ordinary
		}
	}
	for _, limit := range r.Policy.loadLimits(test) {
		r.Limits = append(r.Limits, r.Policy.holdLeastCapacity(test, limit, alpha))
	}
}
