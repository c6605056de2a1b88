package gate

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A TailRule draws a line at a multiple of the usual figure, and at least some milliseconds above it.
type TailRule struct{ factor, excess float64 }

// TailRules has the rule for each duration whose tail is counted with the allowances.
var TailRules = map[metric.Key]TailRule{
	metric.TTFT: {doubled, noticeable}, metric.Stall: {doubled, noticedWait}, metric.Total: {doubled, noticedWait},
	// History knows no length of an answer to allow for, and counts its pace instead.
	metric.Gap: {doubled, metric.Together},
}

// Above returns the line for a usual figure.
func (r TailRule) Above(usual float64) float64 { return max(usual*r.factor, usual+r.excess) }

// tail tests the slowest requests, however many they are. It looks for a share of which even the quickest
// is over the line of that same share in every round of the reference (of five or more, in all but an odd one),
// and asks whether chance explains so many.
func (c comparison) tail(r reading, rule TailRule) (measurement, bool) {
	var rounds [][]float64
	for _, samples := range c.reference {
		if values := r.before.Of(samples); len(values) >= leastValues {
			rounds = append(rounds, stats.Sorted(values))
		}
	}
	now := stats.Sorted(r.now.Of(c.current))
	if len(rounds) == 0 || len(now) == 0 {
		return measurement{}, false
	}
	line, crossed := clearestLine(rounds, now, count(c.current, failed), rule)
	over := func(f metric.Figure, line float64) event {
		reaches := func(s Sample) (happened, counts bool) {
			value, timed := f(s)
			return value >= line, timed
		}
		if crossed {
			return orFailed(reaches)
		}
		return reaches
	}
	// A request of the reference that came near the line might have crossed it on another day.
	found, measured := c.countsOf(over(r.before, line/markedly), over(r.now, line), c.current).test(metric.Of(metric.TTFTTail).Floor)
	found.measured = finding.Change{Before: tallyOf(over(r.before, line), slices.Concat(c.reference...)).share(), Now: found.current}
	found.tailLine = line
	return found, measured
}

// clearestLine returns the start of the share that stands out most. If none is over its line, it returns that of the slowest request.
// All values are sorted.
func clearestLine(rounds [][]float64, now []float64, failures int, rule TailRule) (line float64, crossed bool) {
	requests := len(now) + failures
	lineFor := func(slowest int) float64 {
		place := 1 - (float64(slowest)-0.5)/float64(requests)
		var worst, nextWorst float64
		for _, round := range rounds {
			value := round[int(place*float64(len(round)))]
			worst, nextWorst = max(worst, value), max(nextWorst, min(worst, value))
		}
		if len(rounds) >= FirstRounds && worst >= rule.Above(nextWorst) {
			return rule.Above(nextWorst) // One round with a slow spell hides nothing. It still counts in the test of the share.
		}
		return rule.Above(worst)
	}
	before := stats.Sorted(slices.Concat(rounds...))
	line, clearest := lineFor(1), math.Inf(-1)
	for i, value := range now {
		if value < lineFor(requests-i) {
			continue
		}
		quicker, _ := slices.BinarySearch(before, value/markedly)
		rise := tally{requests - i, requests}.arcsine().Value - tally{len(before) - quicker, len(before)}.arcsine().Value
		if rise > clearest {
			line, clearest, crossed = value, rise, true
		}
	}
	return line, crossed
}

// orFailed counts a request that failed as over any line, so that failing never looks better than being slow.
func orFailed(over event) event {
	return func(s Sample) (happened, counts bool) {
		if failed(s) {
			return true, true
		}
		return over(s)
	}
}

// graverOf picks the share that says more against the round. One that was not measured says nothing.
func graverOf(a, b measurement) measurement {
	switch {
	case a.counts.now.requests == 0, b.worse && !a.worse:
		return b
	case b.counts.now.requests > 0 && a.worse == b.worse && b.p < a.p:
		return b
	default:
		return a
	}
}

// tailOf is the tail of a duration, read with its allowances for length and chunks.
func (c comparison) tailOf(key metric.Key, r reading) measurement {
	found, _ := c.asMeasured().onSharedPrompts().without(c.found[key].wild).tail(r, c.doubling(key, TailRules[key].excess))
	return found
}

func (c comparison) tailMeasurement() (measurement, bool) {
	found := c.tailOf(metric.TTFT, both(metric.Wait))
	return found, found.counts.now.requests > 0
}

// slowAnswersMeasurement is the tail of what comes after the first token.
func (c comparison) slowAnswersMeasurement() (measurement, bool) {
	pauses, streams := c.lessHeadStart(c.stallReading()), c.lessHeadStart(c.atUsualLength(metric.Gen))
	found := graverOf(c.tailOf(metric.Stall, pauses), c.tailOf(metric.Total, streams))
	return found, found.counts.now.requests > 0
}

// lessHeadStart allows for answers that start sooner by what their stream then loses. That is known of the
// typical answer only, so one that loses over twice as much still counts.
func (c comparison) lessHeadStart(r reading) reading {
	if !c.soonerThroughout() {
		return r
	}
	allowed := doubled * (c.before.ttft - c.now.ttft)
	return reading{r.before, func(s Sample) (float64, bool) {
		value, timed := r.now(s)
		return max(value-allowed, metric.Resolution), timed
	}}
}
