package gate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// This file is the one model of a baseline's rounds: they scatter around a level, and a new round is tested as one more of them.

// A summary is one round's centre.
type summary struct {
	stats.Estimate
	// round is the place in the reference, and failed the share of its requests that failed.
	round  int
	failed float64
}

func centresOf(rounds []summary) []float64 {
	centres := make([]float64, len(rounds))
	for i, round := range rounds {
		centres[i] = round.Value
	}
	return centres
}

// usualError is the sampling error of the typical round.
func usualError(rounds []summary) float64 {
	errors := make([]float64, len(rounds))
	for i, round := range rounds {
		errors[i] = round.Error
	}
	return stats.Median(errors)
}

// shiftFromRounds is a predictive t test of a centre against the rounds before it, oldest first. Both the requests of a
// round and the rounds themselves scatter, and only the first kind of noise shrinks with more requests.
func shiftFromRounds(rounds []summary, current stats.Estimate, drift float64) shift {
	sampling := usualError(rounds)
	assumed := max(math.Hypot(drift, sampling), leastNoise)
	kept, wild := atTheLevel(rounds, assumed)
	centres, k := centresOf(kept), float64(len(kept))

	spread := spreadOf(centres, assumed)
	between := max(0, spread*spread-sampling*sampling)
	variance := between + current.Error*current.Error + spread*spread/k
	s := shift{
		from: stat.Mean(centres, nil), to: current.Value, step: usualStep(centresOf(rounds)), wild: wild,
		noise: math.Sqrt(variance), freedom: freedomOf(spread, assumed, k), sampling: current.Error,
	}
	s.p = stats.Tail(s.size()/s.noise, s.freedom)
	return s
}

// spreadOf is the standard deviation of a round. Rounds that disagree raise the assumed one at once.
// Rounds that agree lower it slowly, since a calm week says little of the next.
func spreadOf(centres []float64, assumed float64) float64 {
	evidence := float64(len(centres) - 1)
	if evidence == 0 {
		return assumed
	}
	seen := stat.Variance(centres, nil)
	pooled := (assumedRounds*assumed*assumed + evidence*seen) / (assumedRounds + evidence)
	return math.Sqrt(max(seen, pooled))
}

// freedomOf makes the tails heavier as the rounds raise the spread, until they have added as much as was assumed. The tails are
// never heavier than those of the first rounds, so that two that disagree do not excuse everything.
func freedomOf(spread, assumed, rounds float64) float64 {
	learnt := min(max(spread*spread/(assumed*assumed)-1, 0), 1)
	return 1 / (learnt/(max(rounds, FirstRounds)-1) + (1-learnt)/(assumedRounds+rounds-1))
}

// atTheLevel grows the level from the middle one of the latest few rounds, nearest first, until the next is out of reach. So an odd
// round is left out, and so are the rounds before a step once it has lasted for most of those few. Neither counts as noise.
func atTheLevel(rounds []summary, assumed float64) (kept, wild []summary) {
	latest := rounds[max(0, len(rounds)-FirstRounds):]
	middle := middleRound(latest).Value
	nearest := slices.SortedStableFunc(slices.Values(rounds), func(a, b summary) int {
		return cmp.Compare(math.Abs(a.Value-middle), math.Abs(b.Value-middle))
	})
	centres, n := centresOf(nearest), (len(latest)+1)/2
	for n < len(centres) && withinReach(centres[n], centres[:n], assumed) {
		n++
	}
	kept, wild = nearest[:n], nearest[n:]
	if comeAndGo(rounds, wild) {
		return rounds, nil
	}
	slices.Reverse(wild)
	return kept, wild
}

// withinReach measures by the spread that the others show, with the assumed one counted as one more round.
func withinReach(centre float64, others []float64, assumed float64) bool {
	mean, variance := stat.PopMeanVariance(others, nil)
	return math.Abs(centre-mean) <= reach*math.Sqrt(variance+assumed*assumed/float64(len(others)))
}

// comeAndGo reports whether the far rounds are how the endpoint behaves: over half as many as the others, and not one side of a step.
func comeAndGo(rounds, far []summary) bool {
	changes := 0
	for i := 1; i < len(rounds); i++ {
		if slices.Contains(far, rounds[i]) != slices.Contains(far, rounds[i-1]) {
			changes++
		}
	}
	return changes > 1 && float64(len(far)) > most*float64(len(rounds)-len(far))
}

// middleRound is the median round. Of two it is the slower, which a person accepted, unless more of its requests failed.
func middleRound(rounds []summary) summary {
	sorted := slices.SortedStableFunc(slices.Values(rounds), func(a, b summary) int { return cmp.Compare(a.Value, b.Value) })
	quicker, slower := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	if slower.failed > quicker.failed {
		return quicker
	}
	return slower
}

// usualStep is the median distance between neighbours.
func usualStep(centres []float64) float64 {
	if len(centres) == 1 {
		return 0
	}
	steps := make([]float64, len(centres)-1)
	for i := range steps {
		steps[i] = math.Abs(centres[i+1] - centres[i])
	}
	return stats.Median(steps)
}
