package stats

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
)

// Lasting is how many values in a row make a level. Fewer are outliers.
const Lasting = 3

const (
	// far is how many standard deviations from its neighbours a value is an outlier.
	far = 4
	// window bounds a level while cuts are proposed, which keeps the cost linear.
	// The cuts that this forces are dropped with the other weak ones.
	window = 50
	// cutCost is what a proposed cut must save, in variances. It is low, as the tests come after.
	cutCost = 6
	// mostMemory bounds the correlation between neighbouring values that is allowed for.
	mostMemory = 0.8
	// byChance is how often shuffled values may pass for ordered ones.
	byChance = 0.01
	// bunchedByChance is how often spikes may pass for a level in a series that is not ordered.
	bunchedByChance = 0.005
	// madToDeviation turns the median distance from the centre into a normal's standard deviation.
	madToDeviation = 1.4826
)

// A StepSearch finds the places where a series moves to another level and stays there. Like Apache
// Otava, it proposes too many cuts and then drops the weakest until each passes a t-test.
//
// That test takes the noise for normal. Under wild noise it misses large steps, and takes spikes that
// fall side by side for a level. So the order of the whole series is tested too. See stands.
type StepSearch struct {
	// Alpha is the chance of a false step in a steady series. It is shared over all places.
	Alpha float64
	// LeastNoise is the least standard deviation of a value. It must be above 0.
	LeastNoise float64
	// Plain, unless 0, is a difference, between levels or at their border, that needs no t-test in an ordered series.
	Plain float64
	// Matters reports whether two levels differ by enough to tell.
	Matters func(before, after float64) bool
	// Brief, unless nil, reports whether a level from one index up to another ended too soon to count.
	Brief func(start, end int) bool

	// bar is one place's share of Alpha.
	bar float64
	// measured are the values with their spikes, and ordered says whether their order is beyond chance.
	measured []float64
	ordered  func() bool
}

// A Level is the values from Start up to End.
type Level struct {
	Start, End int
	// Centre and Noise are their mean and standard deviation, with outliers reined in.
	Centre, Noise float64
	// Gradual marks a level that was reached by a slope, and not by a step.
	Gradual bool
	// memory is the correlation of each value with the next.
	memory float64
}

// Outlier reports whether a value lies too far from the level for its noise to explain.
func (l Level) Outlier(value float64) bool { return math.Abs(value-l.Centre) > far*l.Noise }

// Jitter is the standard deviation of a series as its neighbouring values show it,
// which a few steps and outliers do not move.
func Jitter(values []float64) float64 {
	if len(values) < 2 {
		return 0
	}
	moves := make([]float64, len(values)-1)
	for i := range moves {
		moves[i] = math.Abs(values[i+1] - values[i])
	}
	return madToDeviation * Median(moves) / math.Sqrt2
}

// Levels splits finite values into levels, in order. There must be at least one value.
func (s StepSearch) Levels(values []float64) []Level {
	s.LeastNoise = max(s.LeastNoise, Jitter(values))
	s.measured, s.ordered = values, sync.OnceValue(func() bool { return isOrdered(values) })
	calm := withoutSpikes(values, far*s.LeastNoise)
	var levels []Level
	start := 0
	for _, end := range s.proposeEnds(calm) {
		levels, start = append(levels, s.level(calm, start, end)), end
	}
	s.bar = s.Alpha / float64(max(len(values)-2*Lasting+1, 1))
	levels = s.splitSlopes(calm, s.prune(calm, levels))
	// A spike just before a step makes the value between them look like the spike.
	for i := 1; i < len(levels); i++ {
		before, after := &levels[i-1], &levels[i]
		if first := values[after.Start]; first != calm[after.Start] && math.Abs(first-before.Centre) < math.Abs(first-after.Centre) {
			before.End++
			after.Start++
		}
		after.Gradual = gradual(calm, *before, *after)
	}
	return levels
}

// withoutSpikes puts the median of its neighbourhood in place of each value that is further
// from it than reach. A running median keeps the edge of a step where it is.
func withoutSpikes(values []float64, reach float64) []float64 {
	const width = 2*Lasting - 1
	calm := slices.Clone(values)
	var near [width]float64
	for i := 0; i < len(values) && len(values) >= width; i++ {
		copy(near[:], values[min(max(i-width/2, 0), len(values)-width):])
		slices.Sort(near[:])
		if median := near[width/2]; math.Abs(values[i]-median) > reach {
			calm[i] = median
		}
	}
	return calm
}

// proposeEnds returns the ends of the levels that fit the values best by least squares, at a cost for each that does not end plainly.
func (s StepSearch) proposeEnds(values []float64) []int {
	n := len(values)
	gains, starts := make([]float64, n+1), make([]int, n+1)
	for end := 1; end <= n; end++ {
		gains[end] = math.Inf(-1)
		sum, cost := 0.0, cutCost*s.LeastNoise*s.LeastNoise
		if s.plainAt(end) {
			cost = 0
		}
		for start := end - 1; start >= max(0, end-window); start-- {
			sum += values[start] - values[0]
			if gain := gains[start] + sum*sum/float64(end-start) - cost; end-start >= Lasting && gain > gains[end] {
				gains[end], starts[end] = gain, start
			}
		}
	}
	var ends []int
	for end := n; end > 0; end = starts[end] {
		ends = append(ends, end)
	}
	slices.Reverse(ends)
	return ends
}

func (s StepSearch) level(values []float64, start, end int) Level {
	median := Median(values[start:end])
	offsets := make([]float64, end-start)
	for i, value := range values[start:end] {
		offsets[i] = math.Abs(value - median)
	}
	reach := far * max(madToDeviation*Median(offsets), s.LeastNoise)
	for i, value := range values[start:end] {
		offsets[i] = min(max(value-median, -reach), reach)
	}
	mean, squares, products := stat.Mean(offsets, nil), 0.0, 0.0
	for i, offset := range offsets {
		squares += (offset - mean) * (offset - mean)
		if i > 0 {
			products += (offset - mean) * (offsets[i-1] - mean)
		}
	}
	freedom := float64(max(len(offsets)-1, 1))
	noise := max(math.Sqrt(squares/freedom), s.LeastNoise)
	return Level{Start: start, End: end, Centre: median + mean, Noise: noise, memory: products / freedom / (noise * noise)}
}

// prune joins the two levels that differ least surely, until all steps stand.
func (s StepSearch) prune(values []float64, levels []Level) []Level {
	chances := make([]float64, len(levels)) // of the step into each level
	for i := 1; i < len(levels); i++ {
		chances[i] = stepChance(levels[i-1], levels[i])
	}
	for {
		weakest := 0
		for i := 1; i < len(levels); i++ {
			if (weakest == 0 || chances[i] > chances[weakest]) && (!s.tells(levels, i) || !s.stands(levels[i-1], levels[i], chances[i])) {
				weakest = i
			}
		}
		if weakest == 0 {
			return levels
		}
		joined := weakest - 1
		levels[joined] = s.level(values, levels[joined].Start, levels[weakest].End)
		levels, chances = slices.Delete(levels, weakest, weakest+1), slices.Delete(chances, weakest, weakest+1)
		for i := max(joined, 1); i <= joined+1 && i < len(levels); i++ {
			s.recut(values, &levels[i-1], &levels[i])
		}
		for i := max(joined-1, 1); i <= joined+2 && i < len(levels); i++ {
			chances[i] = stepChance(levels[i-1], levels[i])
		}
	}
}

// stands reports whether chance does not explain a step, given its t-test's p-value.
func (s StepSearch) stands(before, after Level, chance float64) bool {
	if chance <= s.bar {
		return bunchChance(s.measured, before, after) <= bunchedByChance || s.ordered()
	}
	plain := s.Plain > 0 && math.Abs(after.Centre-before.Centre) >= s.Plain || s.plainAt(after.Start)
	return plain && s.ordered()
}

// tells reports whether the step into a level is large enough, and between levels that lasted.
func (s StepSearch) tells(levels []Level, into int) bool {
	brief := func(i int) bool {
		return s.Brief != nil && i > 0 && i < len(levels)-1 && s.Brief(levels[i].Start, levels[i].End)
	}
	return s.Matters(levels[into-1].Centre, levels[into].Centre) && !brief(into-1) && !brief(into)
}

// recut moves the border between two levels to where they fit the values best. Near that place it then
// expects each value to keep a part of its neighbour's offset, so that a sudden jump outweighs a slow swell before it.
func (s StepSearch) recut(values []float64, before, after *Level) {
	const near = 2 * Lasting
	first, last := before.Start+Lasting, after.End-Lasting
	cut := bestCut(values, *before, *after, 0, first, last)
	cut = bestCut(values, *before, *after, sharedMemory(*before, *after), max(first, cut-near), min(last, cut+near))
	if cut != after.Start {
		*before, *after = s.level(values, before.Start, cut), s.level(values, cut, after.End)
	}
}

func bestCut(values []float64, before, after Level, memory float64, first, last int) int {
	halfway, size := (before.Centre+after.Centre)/2, math.Abs(after.Centre-before.Centre)
	offset := func(i int, from Level) float64 { return min(max(values[i], halfway-size), halfway+size) - from.Centre }
	misfit := func(i int, previous, own Level) float64 {
		surprise := offset(i, own) - memory*offset(i-1, previous)
		return surprise * surprise
	}
	// passed is what the values ahead of the cut lose by lying in the first level, and not in the second.
	best, least, passed := after.Start, math.Inf(1), 0.0
	for cut := first; cut <= last; cut++ {
		inSecond := misfit(cut, after, after)
		if loss := passed + misfit(cut, before, after) - inSecond; loss < least {
			best, least = cut, loss
		}
		passed += misfit(cut, before, before) - inSecond
	}
	return best
}

func (l Level) count() float64 { return float64(l.End - l.Start) }

// pooled weighs a figure of each level by its degrees of freedom.
func pooled(a, b Level, ofA, ofB float64) float64 {
	return ((a.count()-1)*ofA + (b.count()-1)*ofB) / (a.count() + b.count() - 2)
}

func sharedMemory(a, b Level) float64 {
	return min(max(pooled(a, b, a.memory, b.memory), 0), mostMemory)
}

// stepChance is the two-sided p-value of two levels being one. Values that follow their neighbours count as fewer.
func stepChance(before, after Level) float64 {
	memory := sharedMemory(before, after)
	// ofMean is the variance of the mean of n such values, each of variance 1.
	ofMean := func(n float64) float64 {
		return ((1+memory)/(1-memory) - 2*memory*(1-math.Pow(memory, n))/(n*(1-memory)*(1-memory))) / n
	}
	variance := pooled(before, after, before.Noise*before.Noise, after.Noise*after.Noise) * (ofMean(before.count()) + ofMean(after.count()))
	return 2 * Tail(math.Abs(after.Centre-before.Centre)/math.Sqrt(variance), before.count()+after.count()-2)
}
