package gate

import (
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A line is where one figure of a request starts to be far worse than usual.
type line struct {
	reading
	at float64
}

// A TailRule draws the line at a multiple of the usual figure, and at least some milliseconds above it.
type TailRule struct{ factor, excess float64 }

// TailRules has the rule for each duration whose tail is counted.
var TailRules = map[metric.Key]TailRule{
	metric.TTFT: {nearLine, noticeable}, metric.FirstText: {farLine, felt},
	metric.Gap: {nearLine, gapFelt}, metric.Stall: {farLine, felt}, metric.Total: {nearLine, felt},
}

// Above returns the line for a usual figure.
func (r TailRule) Above(usual float64) float64 { return max(usual*r.factor, usual+r.excess) }

// lineOf draws it by the rule from the reference's centre, and beyond the reference's own slow requests.
func (c comparison) lineOf(found measurement, rule TailRule) line {
	return line{found.reading, max(rule.Above(found.baseline), found.baseline*c.usualReach(found))}
}

// usualReach is the multiple of the median within which the usual requests stay, also in a round that drifted upward.
func (c comparison) usualReach(found measurement) float64 {
	var reaches []float64
	for _, samples := range c.reference {
		if sorted := stats.Sorted(found.reading.before.Of(answers(samples))); len(sorted) > 0 {
			reaches = append(reaches, stats.Quantile(sorted, usualRequests)/stats.Quantile(sorted, 0.5))
		}
	}
	if len(reaches) == 0 {
		return 1
	}
	allowance := 1 + c.options.Tolerance
	if !c.paired {
		allowance = max(allowance, exp(found.significantFrom(rareDrift)))
	}
	return stats.Median(reaches) * allowance
}

// beyond counts the requests that cross any of the lines.
func (c comparison) beyond(m metric.Metric, lines ...line) (measurement, bool) {
	crossing := func(side func(line) metric.Figure) event {
		return func(s Sample) (happened, counts bool) {
			for _, l := range lines {
				value, ok := side(l)(s)
				happened, counts = happened || ok && (value > l.at || timedOut(s)), counts || ok
			}
			return happened, counts
		}
	}
	return c.shareMeasurement(m,
		crossing(func(l line) metric.Figure { return l.before }), crossing(func(l line) metric.Figure { return l.now }), c.current)
}

// tailMeasurement tests the share of first tokens that take twice the usual time. A healthy endpoint has
// spells of those, so the rise must be twice the floor, unless it is in those that take three times as long.
func (c comparison) tailMeasurement(m metric.Metric) (measurement, bool) {
	ttft, measured := c.found[metric.TTFT]
	if !measured {
		return measurement{}, false
	}
	near, far := c.lineOf(ttft, TailRules[metric.TTFT]), c.lineOf(ttft, TailRule{farLine, noticeable})
	found, measured := c.beyond(m, near)
	farther, _ := c.beyond(m, far)
	found.worse = found.worse && (farther.worse || found.current-found.baseline > spellFloors*m.Floor)
	found.tailLine = near.at
	return found, measured
}

// slowAnswersMeasurement is the tail of all that comes after the first token.
func (c comparison) slowAnswersMeasurement(m metric.Metric) (measurement, bool) {
	var lines []line
	for _, key := range []metric.Key{metric.Gap, metric.Stall, metric.FirstText} {
		if found, measured := c.found[key]; measured && !found.repeats {
			lines = append(lines, c.lineOf(found, TailRules[key]))
		}
	}
	if rest, measured := c.durationMeasurement(metric.Of(metric.Total), c.atUsualLength(metric.Gen)); measured {
		lines = append(lines, c.lineOf(rest, TailRules[metric.Total]))
	}
	found, measured := c.beyond(m, lines...)
	found.worse = found.worse && !c.startsSooner()
	return found, measured
}
