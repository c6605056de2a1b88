package gate

import (
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// Allowances have a ceiling. Whatever the chunks, the length, the token counts or the control say, a check fails
// where a wait that people feel has doubled as measured, by enough to notice, in more requests than chance explains.

// A feltWait is one of those waits.
type feltWait struct {
	// key is its metric, and tail the share in which the requests over its ceiling are counted.
	key, tail metric.Key
	figure    metric.Figure
	noticed   float64
}

var feltWaits = []feltWait{
	{metric.TTFT, metric.TTFTTail, metric.Wait, noticedWait},
	{metric.FirstText, metric.SlowAnswers, metric.TextOrEnd, noticedWait},
	{metric.Stall, metric.SlowAnswers, metric.LongestGap, noticedSilence},
	{metric.Total, metric.SlowAnswers, metric.End, noticedWait},
}

// holdToCeiling overrules the measurements that an allowance made milder than the ceiling.
// It returns the lines of a probe's several prompts that are over it.
func (c comparison) holdToCeiling() (slowerPrompts []int) {
	asMeasured := c.asMeasured().onSharedPrompts()
	for _, wait := range feltWaits {
		found, measured := c.found[wait.key]
		if !measured {
			continue
		}
		rule, raw := c.doubling(wait.key, wait.noticed), asMeasured.without(found.wild)
		over, counted := raw.tail(both(wait.figure), rule)
		if !counted {
			continue
		}
		byPrompt, lines := raw.promptsOver(wait.figure, rule)
		over = graverOf(over.withoutFloor(), byPrompt.withoutFloor())
		c.found[wait.tail] = graverOf(c.found[wait.tail], over)
		if over.worse {
			slowerPrompts = append(slowerPrompts, lines...)
		}
		if p, isOver := raw.medianOver(wait.figure, rule); isOver && !found.repeats {
			// It is one finding with the share, and so is held to the share's part of alpha.
			weights := c.found.weights(tableWeights)
			found.worse, found.better = true, false
			found.p = min(found.p, min(p, over.p)*weights[wait.key]/weights[wait.tail])
			c.found[wait.key] = found
		}
	}
	slices.Sort(slowerPrompts)
	return slices.Compact(slowerPrompts)
}

// doubling is the rule for a metric. A tolerance beyond it is the team's own word, and no allowance of ours.
func (c comparison) doubling(key metric.Key, noticed float64) TailRule {
	own, m := c.options.forMetric(metric.Of(key))
	return TailRule{max(doubled, 1+own.Tolerance), max(noticed, m.Floor)}
}

// medianOver reports whether the typical request is over the line of every round, and the chance that
// the requests alone differ so much. No drift between rounds is allowed for.
func (c comparison) medianOver(f metric.Figure, rule TailRule) (p float64, isOver bool) {
	r := c.failuresAsSlowest(both(f))
	var before []float64
	usual := 0.0
	for _, samples := range c.reference {
		if values := r.before.Of(samples); len(values) >= leastValues {
			before, usual = append(before, values...), max(usual, stats.Median(values))
		}
	}
	now := r.now.Of(c.current)
	if len(before) == 0 || len(now) < leastValues || stats.Median(now) < rule.Above(usual) {
		return 1, false
	}
	return stats.MannWhitney(before, now), true
}

// promptsOver holds each request against its own prompt, since a quick prompt that doubles hides among the slow ones.
// What chance does shows in the requests of the reference that are as far over the same prompt now.
func (c comparison) promptsOver(f metric.Figure, rule TailRule) (found measurement, lines []int) {
	if !hasPrompts(c.current) {
		return measurement{}, nil
	}
	now, before := logsBy(lineNumber, f, c.current), map[int]float64{}
	for _, samples := range c.reference {
		for line, usual := range logsBy(lineNumber, f, samples) {
			if slowest, seen := before[line]; !seen || usual > slowest {
				before[line] = usual
			}
		}
	}
	for _, line := range slices.Sorted(maps.Keys(now)) {
		if usual, seen := before[line]; seen && exp(now[line]) >= rule.Above(exp(usual)) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return measurement{}, nil
	}
	over := func(other map[int]float64) event {
		return orFailed(func(s Sample) (happened, counts bool) {
			value, timed := f(s)
			usual, seen := other[s.Line]
			return value >= rule.Above(exp(usual)), timed && seen
		})
	}
	found, _ = c.countsOf(over(now), over(before), c.current).test(metric.Of(metric.SlowAnswers).Floor)
	return found, lines
}
