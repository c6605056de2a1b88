package gate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// unitOf numbers the unit of noise that a request belongs to, side by side. It is the request itself or, where
// the sides take turns, its block, since all the requests of one start share that start's luck.
func unitOf(s Sample) int { return cmp.Or(s.Block, s.Run) }

func inBlocks(samples []Sample) bool {
	return slices.ContainsFunc(samples, func(s Sample) bool { return s.Block > 0 })
}

// pairs holds the log of a figure for each unit that has it on both sides.
type pairs struct{ base, head []float64 }

func pairsOf(r reading, base, head []Sample) (p pairs) {
	baseByUnit, headByUnit := logsBy(unitOf, r.before, base), logsBy(unitOf, r.now, head)
	for _, unit := range slices.Sorted(maps.Keys(baseByUnit)) {
		if value, answered := headByUnit[unit]; answered {
			p.base, p.head = append(p.base, baseByUnit[unit]), append(p.head, value)
		}
	}
	return p
}

// pairedShift compares the log of a positive figure side by side, by two tests that each get half the chance.
// The one that finds a slowdown speaks. Where neither does, the sharper one says what is ruled out.
func (c comparison) pairedShift(m metric.Metric, r reading) (shift, bool) {
	p := pairsOf(r, c.reference[0], c.current)
	if len(p.base) < MinBlocks {
		return shift{}, false
	}
	chosen, quick := p.byDifferences(), p.byQuickRequests()
	slower := c.asDuration(m, chosen).worse

	// A ratio among the quick requests is fewer milliseconds, and must clear the metric's floor there.
	lowerQuartile := stats.Quantile(stats.Sorted(p.base), 0.25)
	quickSlower := c.asDuration(m, shift{from: lowerQuartile, to: lowerQuartile + quick.size()}).worse
	switch {
	case quickSlower && (!slower || quick.p < chosen.p):
		chosen = quick
	case !slower && quick.noise < chosen.noise && !c.asDuration(m, quick).worse:
		chosen = quick
	}
	chosen.p = min(2*chosen.p, max(chosen.p, 0.5))
	return chosen, true
}

// byDifferences tests pair by pair, so that whatever both sides of a pair went through cancels.
func (p pairs) byDifferences() shift {
	differences := make([]float64, len(p.base))
	for i := range differences {
		differences[i] = p.head[i] - p.base[i]
	}
	s := p.shiftBy(stats.HodgesLehmann(differences), stats.SignedRank(differences))

	// Ranks have no more to say once every pair is slower, and for few pairs they say too little
	// to fail a large suite. The size then counts, against the base's scatter: an erratic head must not excuse itself.
	if slices.Min(differences) > 0 {
		scatter := max(leastNoise, math.Sqrt2*stats.MedianCentre(p.base).Error)
		s.p = min(s.p, stats.Tail(s.size()/scatter, s.freedom))
	}
	return s
}

// byQuickRequests weighs most the requests that met no queue. They show the cost of the work itself, with the least noise.
func (p pairs) byQuickRequests() shift { return p.shiftBy(stats.LowRanks(p.base, p.head)) }

func (p pairs) shiftBy(difference stats.Estimate, chance float64) shift {
	from, noise := stats.Median(p.base), max(leastNoise, difference.Error)
	return shift{from: from, to: from + difference.Value, noise: noise, sampling: noise, freedom: float64(len(p.base) - 1), p: chance}
}

func countPairs(base, head []Sample) int { return len(pairsOf(both(metric.Wait), base, head).base) }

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

// byBlock counts the discordant pairs of sides that took turns, where no request has a partner. The events of one
// start come together, so both counts shrink by the factor by which blocks differ more than single requests would.
func byBlock(base, head map[int]tally) (onlyBase, onlyHead int) {
	var inBase, inHead, squares, blocks float64
	for _, block := range slices.Sorted(maps.Keys(head)) {
		requests := float64(min(base[block].requests, head[block].requests))
		if requests == 0 {
			continue
		}
		before, now := requests*base[block].share(), requests*head[block].share()
		inBase += before
		inHead += now
		squares += (now - before) * (now - before)
		blocks++
	}
	if blocks < MinBlocks || inBase+inHead == 0 {
		return 0, 0
	}
	variance := (blocks*squares - (inHead-inBase)*(inHead-inBase)) / (blocks - 1)
	clustering := max(1, variance/(inBase+inHead))
	return int(math.Round(inBase / clustering)), int(math.Round(inHead / clustering))
}

func talliesByBlock(e event, samples []Sample) map[int]tally {
	tallies := map[int]tally{}
	for i, sample := range samples {
		tallies[sample.Block] = tallies[sample.Block].plus(tallyOf(e, samples[i:i+1]))
	}
	return tallies
}
