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

// lineOf draws it at a multiple of the reference's centre, at least some milliseconds above
// that, and beyond the reference's own slow requests.
func (c comparison) lineOf(found measurement, factor, leastExcess float64) line {
	return line{found.reading, max(found.baseline*max(factor, c.usualReach(found)), found.baseline+leastExcess)}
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
	near, far := c.lineOf(ttft, nearLine, noticeable), c.lineOf(ttft, farLine, noticeable)
	found, measured := c.beyond(m, near)
	farther, _ := c.beyond(m, far)
	found.worse = found.worse && (farther.worse || found.current-found.baseline > spellFloors*m.Floor)
	found.tailLine = near.at
	return found, measured
}

// slowAnswersMeasurement is the tail of all that comes after the first token.
func (c comparison) slowAnswersMeasurement(m metric.Metric) (measurement, bool) {
	var lines []line
	for _, tail := range []struct {
		key            metric.Key
		factor, excess float64
	}{{metric.Gap, nearLine, gapFelt}, {metric.Stall, farLine, felt}, {metric.FirstText, farLine, felt}} {
		if found, measured := c.found[tail.key]; measured && !found.repeats {
			lines = append(lines, c.lineOf(found, tail.factor, tail.excess))
		}
	}
	if rest, measured := c.durationMeasurement(metric.Of(metric.Total), c.atUsualLength(metric.Gen)); measured {
		lines = append(lines, c.lineOf(rest, nearLine, felt))
	}
	found, measured := c.beyond(m, lines...)
	found.worse = found.worse && !c.startsSooner()
	return found, measured
}
