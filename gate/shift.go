package gate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// A shift is how far a metric moved, on a scale where its noise is even: logs
// for durations, arcsines for shares.
type shift struct {
	from, to float64
	// noise is the standard deviation of to − from when nothing has changed,
	// and freedom the degrees of freedom that it rests on.
	noise, freedom float64
	// sampling is the part of the noise that more runs would shrink.
	sampling float64
	p        float64
	// step is the scatter from one round to the next, which a trend hardly raises, and steady the spread by that measure.
	step   float64
	steady spread
	// wild are the rounds left out.
	wild []summary
}

func (s shift) size() float64 { return s.to - s.from }

// significantFrom is the size at which the p-value falls to the level.
func (s shift) significantFrom(level float64) float64 {
	return stats.Deviations(level, s.freedom) * s.noise
}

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

// shiftFromRounds tests a centre against the rounds before it. Both the requests of a
// round and the rounds themselves scatter, and only the first kind of noise shrinks
// with more requests. The spread between rounds is learnt from them, unless it is known.
func shiftFromRounds(rounds []summary, current stats.Estimate, drift float64, known spread) shift {
	rounds, wild := splitWild(rounds, drift)
	k, centres := float64(len(rounds)), centresOf(rounds)
	within := 0.0
	for _, round := range rounds {
		within += round.Error * round.Error / k
	}
	between := cmp.Or(known, spreadOf(k, stat.Variance(centres, nil)-within, drift))
	variance := max(leastNoise*leastNoise, between.variance+current.Error*current.Error+(between.variance+within)/k)

	// The more of the noise was learnt from a few rounds, the heavier its tails.
	doubt := 1.0 / stats.Assured
	if share := min(1, between.learnt*(1+1/k)/variance/studentShare); share > 0 {
		doubt = share/(between.rounds-1) + (1-share)/stats.Assured
	}
	s := shift{
		from: stat.Mean(centres, nil), to: current.Value, step: stepBetween(centres), wild: wild,
		noise: math.Sqrt(variance), freedom: max(leastFreedom, 1/doubt), sampling: current.Error,
	}
	s.steady = spreadOf(k, s.step*s.step-within, drift)
	s.p = stats.Tail(s.size()/s.noise, s.freedom)
	return s
}

// A spread is the variance between rounds, with the part of it that was learnt from so many rounds and not assumed.
type spread struct{ variance, learnt, rounds float64 }

// spreadOf starts from the drift, and moves toward the variance that was seen.
func spreadOf(rounds, seen, drift float64) spread {
	assumed := drift * drift
	switch {
	case rounds == 1:
		return spread{assumed, 0, rounds}
	case seen > assumed:
		learnt := (seen - assumed) * min(1, (rounds-1)/(luckyRounds-1))
		return spread{assumed + learnt, learnt, rounds}
	default:
		evidence := max(0, rounds-luckyRounds)
		trust := evidence / (driftRounds + evidence)
		return spread{(1-trust)*assumed + trust*max(0, seen), trust * max(0, seen), rounds}
	}
}

func stepBetween(centres []float64) float64 {
	variance := 0.0
	for i := 1; i < len(centres); i++ {
		difference := centres[i] - centres[i-1]
		variance += difference * difference / float64(2*(len(centres)-1))
	}
	return math.Sqrt(variance)
}

// splitWild sets aside rounds that no spread between rounds explains, such as one recorded during an outage.
func splitWild(rounds []summary, drift float64) (kept, wild []summary) {
	middle := stats.Median(centresOf(rounds))
	distance := func(r summary) float64 { return math.Abs(r.Value - middle) }
	suspects := slices.SortedStableFunc(slices.Values(rounds), func(a, b summary) int {
		if len(rounds) == 2 {
			// Neither is the odd one out. Unless failures mark one, the slower stays: a person accepted it.
			return cmp.Or(cmp.Compare(markedlyFailing(b), markedlyFailing(a)), cmp.Compare(a.Value, b.Value))
		}
		return cmp.Compare(distance(b), distance(a))
	})
	for n := min(max(1, int(mostWild*float64(len(rounds)))), len(rounds)-1); n > 0; n-- {
		others := centresOf(suspects[n:])
		spread := math.Sqrt(stat.PopVariance(others, nil))
		nearest := suspects[n-1]
		reach := max(wildDrifts*drift, wildDeviations*spread, wildErrors*nearest.Error, leastNoise)
		if math.Abs(nearest.Value-stat.Mean(others, nil)) > reach {
			wild = suspects[:n]
			break
		}
	}
	return slices.DeleteFunc(slices.Clone(rounds), func(r summary) bool { return slices.Contains(wild, r) }), wild
}

// markedlyFailing is the share of failures, where that is more than a few.
func markedlyFailing(r summary) float64 { return max(r.failed, fewFailures) }

func logs(values []float64) []float64 {
	for i, value := range values {
		values[i] = math.Log(value)
	}
	return values
}

// exp undoes a log, within bounds that keep every result finite.
func exp(x float64) float64 { return math.Exp(min(max(x, -60), 60)) }
