package gate

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// A comparison sets one attempt against a reference: the baseline's rounds, or
// the base arm.
type comparison struct {
	options   Policy
	reference [][]Sample
	// sent is the whole attempt, and current the part of it whose latency is judged.
	sent, current []Sample
	// rawReference and rawCurrent are the samples before models and prompts were put on one scale.
	rawReference [][]Sample
	rawCurrent   []Sample
	paired       bool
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
		own := c
		own.options, m = c.options.forMetric(m)
		if m.Key == metric.TTFT || m.Key == metric.NetTTFT || m.Key == metric.FirstText {
			own.options.Tolerance = c.toleranceOfWait(own.options.Tolerance)
		}
		if f, measured := own.measureOne(m); measured {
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
		return c.durationMeasurement(m, both(m.Figure))
	case metric.NetTTFT:
		found, measured := c.netMeasurement(m)
		found.worse = found.worse && c.waitRose()
		return found, measured
	case metric.FirstText:
		return c.firstTextMeasurement(m)
	case metric.OwnTime:
		return c.ownTimeMeasurement(m)
	case metric.Turn:
		return c.turnMeasurement(m)
	case metric.Gap:
		return c.streamMeasurement(m, c.gapReading())
	case metric.Stall:
		return c.streamMeasurement(m, c.stallReading())
	case metric.Total:
		return c.totalMeasurement(m)
	case metric.PathTax:
		return c.pathTaxMeasurement(m)
	case metric.TTFTTail:
		return c.tailMeasurement()
	case metric.SlowAnswers:
		return c.slowAnswersMeasurement()
	case metric.Errors:
		return c.failuresMeasurement(m)
	default:
		return c.durationMeasurement(m, both(m.Figure))
	}
}

// waitRose reports whether the first token comes later as measured, by more than timers and the scatter of requests explain.
// Nobody waits longer where only the control got quicker.
func (c comparison) waitRose() bool {
	ttft := c.found[metric.TTFT]
	return ttft.current-ttft.baseline >= metric.Of(metric.TTFT).Floor && ttft.size() >= wobbles*ttft.sampling
}

// failuresAsSlowest keeps failures from improving a median. Once most requests fail, the answers alone say more.
func (c comparison) failuresAsSlowest(r reading) reading {
	if tallyOf(failure, c.current).share() >= most {
		return r
	}
	return c.asSlowest(failed, r)
}

// asSlowest counts some requests as the slowest so far. Left out, they could take the evidence of a slowdown with them.
func (c comparison) asSlowest(is func(Sample) bool, r reading) reading {
	before := r.before.Of(answers(c.reference...))
	if len(before) == 0 {
		return r
	}
	counting := func(f metric.Figure, slowest float64) metric.Figure {
		return func(s Sample) (float64, bool) {
			if is(s) {
				return slowest, true
			}
			return f(s)
		}
	}
	return reading{counting(r.before, slices.Max(before)), counting(r.now, slices.Max(append(before, r.now.Of(c.current)...)))}
}

func (c comparison) durationMeasurement(m metric.Metric, r reading) (measurement, bool) {
	return c.readAs(m, m.Figure, r)
}

// readAs tests a duration by a reading, and keeps beside it the figure as measured.
func (c comparison) readAs(m metric.Metric, f metric.Figure, r reading) (measurement, bool) {
	if len(r.now.Of(c.current)) < leastValues {
		return measurement{}, false
	}
	r = c.failuresAsSlowest(r)
	s, measured := c.logShift(m, r)
	found := c.asDuration(m, s)
	found.reading = r
	return c.withMeasured(found, f), measured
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
	found, measured := c.readAs(m, metric.TextOrEnd, both(metric.TextOrEnd))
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
	steadier := !c.paired && doubled*s.significantFrom(intervalTail) < wait.significantFrom(intervalTail)
	found := c.asWaitsShare(s)
	found.repeats = !c.burst() && !steadier
	if c.before.gen < noticeable {
		return found, true // Of an answer that takes no time, the path tax says nothing that TTFT does not.
	}

	// A faster or shorter answer raises the path tax harmlessly, so most of the rise must be the wait's.
	fromWait := wait.worse && (c.burst() || wait.size() >= most*s.size())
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
