package gate

import (
	"math"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// A comparison sets one attempt against a reference: the baseline's rounds, or
// the base arm.
type comparison struct {
	options   Policy
	reference [][]Sample
	// sent is the whole attempt, and current the part of it whose latency is judged.
	sent, current []Sample
	paired        bool
	// queued is set under load, where the samples are in order of arrival.
	queued bool
	// whole is, in a comparison with the first rounds, the one with all of them, which knows the spread better.
	whole measurements

	before, now profile
	// path is nil without a control.
	path  *path
	found measurements
}

// measure fills in the measurements.
func (c comparison) measure() comparison {
	c.before, c.now = profileOf(answers(c.reference...)), profileOf(answers(c.current))
	c.path, c.found = c.pathOf(), measurements{}
	for _, m := range metric.Table {
		if f, measured := c.measureOne(m); measured {
			c.found[m.Key] = f
		}
	}
	return c
}

// measureOne may use the measurements of the metrics that come earlier in the table.
// A duration that needs no allowance needs no case here.
func (c comparison) measureOne(m metric.Metric) (measurement, bool) {
	switch m.Key {
	case metric.TTFT:
		return c.durationMeasurement(m, c.timeoutsAsSlowest(both(m.Figure)))
	case metric.NetTTFT:
		return c.netMeasurement(m)
	case metric.FirstText:
		return c.firstTextMeasurement(m)
	case metric.Gap:
		return c.streamMeasurement(m, c.gapReading())
	case metric.Stall:
		return c.streamMeasurement(m, c.stallReading())
	case metric.Total:
		return c.totalMeasurement(m)
	case metric.PathTax:
		return c.pathTaxMeasurement(m)
	case metric.TTFTTail:
		return c.tailMeasurement(m)
	case metric.SlowAnswers:
		return c.slowAnswersMeasurement(m)
	case metric.Errors:
		return c.shareMeasurement(m, failure, failure, c.sent)
	default:
		return c.durationMeasurement(m, both(m.Figure))
	}
}

// timeoutsAsSlowest counts a timeout as the time waited, and at least as the slowest of the reference.
func (c comparison) timeoutsAsSlowest(r reading) reading {
	waits := r.before.Of(answers(c.reference...))
	rank := metric.RankTimeouts(waits, 0)
	counting := func(f metric.Figure) metric.Figure {
		return func(s Sample) (float64, bool) {
			if timedOut(s) {
				waited, _ := metric.Duration(&s.TTFT)
				return rank(waited), len(waits) > 0
			}
			return f(s)
		}
	}
	return reading{counting(r.before), counting(r.now)}
}

func (c comparison) durationMeasurement(m metric.Metric, r reading) (measurement, bool) {
	s, measured := c.logShift(m, r)
	found := c.asDuration(m, s)
	found.reading = r
	return found, measured
}

func (c comparison) asDuration(m metric.Metric, s shift) measurement {
	found := measurement{shift: s, baseline: exp(s.from), current: exp(s.to), ratioOf: exp}
	found.least = math.Log1p(max(c.options.Tolerance, m.Floor/found.baseline))
	found.worse = s.size() >= found.least
	found.better = -s.size() >= math.Log1p(max(c.options.Tolerance, m.Floor/found.current))
	return found
}

func (c comparison) firstTextMeasurement(m metric.Metric) (measurement, bool) {
	if c.before.firstText == 0 {
		return measurement{}, false
	}
	found, measured := c.durationMeasurement(m, both(metric.TextOrEnd))
	found.repeats = found.baseline-c.before.ttft < m.Floor && metric.TextOrEnd.Typical(answers(c.current))-c.now.ttft < m.Floor
	return found, measured
}

// pathTaxMeasurement says more than TTFT only where the stream was held back, or where the baseline
// shows both phases drifting together, as on a shared CPU, so that their ratio is far steadier.
func (c comparison) pathTaxMeasurement(m metric.Metric) (measurement, bool) {
	s, measured := c.logShift(m, both(metric.Quotient(metric.Wait, metric.Gen)))
	if !measured {
		return measurement{}, false
	}
	wait := c.found[metric.TTFT]
	heldBack := c.streamingBecameWaiting()
	steadier := !c.paired && s.significantFrom(intervalTail) < steadierTax*wait.significantFrom(intervalTail)
	found := c.asWaitsShare(s)
	found.repeats = !heldBack && !steadier
	if c.before.gen < noticeable {
		return found, true // Of an answer that takes no time, the path tax says nothing that TTFT does not.
	}

	// A faster or shorter answer raises the path tax harmlessly, so the rise must be the wait's.
	shorter := c.now.gen*(1+c.options.Tolerance) < c.before.gen
	mostlyWait := steadier && wait.size() >= waitsPart*s.size()
	fromWait := wait.worse && (!shorter || heldBack || mostlyWait)
	found.worse = fromWait && s.size() >= found.least
	found.better = wait.better && -s.size() >= found.least
	return found, true
}

// asWaitsShare shows a shift in the ratio of the wait to the rest as one in the wait's share of the whole.
func (c comparison) asWaitsShare(s shift) measurement {
	share := func(logit float64) float64 { return 1 / (1 + exp(-logit)) }
	return measurement{
		shift: s, baseline: share(s.from), current: share(s.to), least: math.Log1p(c.options.Tolerance),
		ratioOf: func(size float64) float64 { return share(s.from+size) / share(s.from) },
	}
}
