package gate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	// driftRounds is how many rounds' worth of evidence the assumed drift counts for.
	driftRounds = 3
	// luckyRounds is how many rounds can agree by luck. Their disagreement counts
	// against the assumed drift at once, their agreement only from the next on.
	luckyRounds = 4
	// wildDeviations is how far from the others a round must lie to be left out.
	wildDeviations = 3
	// leastNoise keeps constant samples from dividing by zero.
	leastNoise = 1e-3
	// madToDeviation turns a median absolute deviation into a standard one.
	madToDeviation = 1.4826
)

// A shift is how far a metric moved, on a scale where its noise is even: logs
// for durations, arcsines for shares.
type shift struct {
	from, to float64
	// noise is the standard deviation of to − from when nothing has changed.
	noise float64
	p     float64
	// step is the scatter from one round to the next, which a trend hardly raises.
	step float64
	// wild are the rounds left out.
	wild []summary
}

func (s shift) size() float64 { return s.to - s.from }

// A summary is one round's centre.
type summary struct {
	stats.Estimate
	round, samples int
}

// shiftFromRounds tests a centre against the rounds before it. Both the
// requests of a round and the rounds themselves scatter, and only the first
// kind of noise shrinks with more requests.
func shiftFromRounds(rounds []summary, current stats.Estimate, drift float64) shift {
	rounds, wild := splitWild(rounds, drift)
	k := float64(len(rounds))
	centres := make([]float64, len(rounds))
	within := 0.0
	for i, round := range rounds {
		centres[i] = round.Value
		within += round.Error * round.Error / k
	}
	seen := 0.0
	if len(rounds) > 1 {
		seen = max(0, stat.Variance(centres, nil)-within)
	}
	evidence := k - 1
	if seen < drift*drift {
		evidence = max(0, k-luckyRounds)
	}
	between := (driftRounds*drift*drift + evidence*seen) / (driftRounds + evidence)

	s := shift{from: stat.Mean(centres, nil), to: current.Value, step: stepBetween(centres), wild: wild}
	s.noise = max(leastNoise, math.Sqrt(between+current.Error*current.Error+(between+within)/k))
	s.p = stats.Tail(s.size() / s.noise)
	return s
}

func stepBetween(centres []float64) float64 {
	variance := 0.0
	for i := 1; i < len(centres); i++ {
		difference := centres[i] - centres[i-1]
		variance += difference * difference / float64(2*(len(centres)-1))
	}
	return math.Sqrt(variance)
}

// splitWild sets aside rounds that lie far from the rest, such as one recorded
// during an outage. More than a quarter are never wild: that is how the endpoint
// behaves. Of two rounds the slower is the wild one, as trouble seldom speeds things up.
func splitWild(rounds []summary, drift float64) (kept, wild []summary) {
	middle := lowMedian(rounds, func(r summary) float64 { return r.Value })
	distance := func(r summary) float64 { return math.Abs(r.Value - middle) }
	spread := max(leastNoise,
		madToDeviation*lowMedian(rounds, distance),
		math.Hypot(drift, lowMedian(rounds, func(r summary) float64 { return r.Error })))
	// The middle is itself uncertain, the more so the fewer the rounds.
	limit := wildDeviations * spread * math.Sqrt(1+2/float64(len(rounds)*len(rounds)))

	farthestFirst := slices.SortedStableFunc(slices.Values(rounds), func(a, b summary) int {
		return cmp.Compare(distance(b), distance(a))
	})
	n := 0
	for n < max(1, len(rounds)/4) && distance(farthestFirst[n]) > limit {
		n++
	}
	wild = farthestFirst[:n]
	return slices.DeleteFunc(slices.Clone(rounds), func(r summary) bool { return slices.Contains(wild, r) }), wild
}

func lowMedian(rounds []summary, of func(summary) float64) float64 {
	values := make([]float64, len(rounds))
	for i, round := range rounds {
		values[i] = of(round)
	}
	return stats.Sorted(values)[(len(values)-1)/2]
}

// leastValues is how many samples of a round must have a figure for it to be measured.
const leastValues = MinRuns / 2

// logShift compares the log of a positive figure with the baseline's rounds.
func logShift(f metric.Figure, centreOf stats.Centre, baseline [][]Sample, current []Sample, drift float64) (shift, bool) {
	var rounds []summary
	for i, samples := range baseline {
		if values := logs(f.Of(samples)); len(values) >= leastValues {
			rounds = append(rounds, summary{centreOf(values), i, len(values)})
		}
	}
	values := logs(f.Of(current))
	if len(rounds) == 0 || len(values) < leastValues {
		return shift{}, false
	}
	// The scatter of requests is taken from the baseline. Were it taken from the
	// new round, a slowdown could excuse itself by being erratic.
	scatter := make([]float64, len(rounds))
	for i, round := range rounds {
		scatter[i] = round.Error * math.Sqrt(float64(round.samples))
	}
	centre := centreOf(values)
	centre.Error = stats.Median(scatter) / math.Sqrt(float64(len(values)))
	return shiftFromRounds(rounds, centre, drift), true
}

// pairedLogShift compares the log of a positive figure pair by pair, so that
// whatever both requests of a pair went through cancels.
func pairedLogShift(f metric.Figure, base, head []Sample) (shift, bool) {
	baseByRun, headByRun := logsByRun(f, base), logsByRun(f, head)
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
	s := shift{
		from:  from.Value,
		to:    from.Value + difference.Value,
		noise: max(leastNoise, difference.Error),
		p:     stats.SignedRank(differences),
	}
	// Once every pair is slower, ranks have no more to say, and for few pairs they
	// say too little to fail a large suite. The size of the shift then counts.
	if slices.Min(differences) > 0 {
		s.p = min(s.p, stats.Tail(s.size()/max(leastNoise, math.Sqrt2*from.Error)))
	}
	return s, true
}

// logsByRun takes the median where a run was sent more than once.
func logsByRun(f metric.Figure, samples []Sample) map[int]float64 {
	all := map[int][]float64{}
	for _, sample := range samples {
		if value, ok := f(sample); ok {
			all[sample.Run] = append(all[sample.Run], math.Log(value))
		}
	}
	byRun := make(map[int]float64, len(all))
	for run, values := range all {
		byRun[run] = stats.Median(values)
	}
	return byRun
}

func logs(values []float64) []float64 {
	for i, value := range values {
		values[i] = math.Log(value)
	}
	return values
}

// exp undoes a log, within bounds that keep every result finite.
func exp(x float64) float64 { return math.Exp(min(max(x, -60), 60)) }
