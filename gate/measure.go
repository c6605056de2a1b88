package gate

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	// noticeable is the time, in milliseconds, below which a stream or a delay counts as none.
	noticeable = 20
	// collapse is the factor by which streaming must shrink to count as a burst.
	collapse = 5
)

// A comparison sets one attempt against a reference: the baseline's rounds, or
// the base arm.
type comparison struct {
	options   Options
	reference [][]Sample
	// sent is the whole attempt, and current the part of it whose latency is judged.
	sent, current []Sample
	paired        bool

	before, now profile
	found       measurements
}

// measure fills in the measurements. Failures are counted in all that was sent,
// which holds more than current when some answers came from another model.
func (c comparison) measure() comparison {
	c.before, c.now = profileOf(answers(c.reference...)), profileOf(answers(c.current))
	c.found = measurements{}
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
	case TTFT:
		return c.durationMeasurement(m, timeoutsAsSlowest(answers(c.reference...)), c.current)
	case Gap:
		return c.gapMeasurement(m)
	case Stall:
		return c.streamMeasurement(m, m.Figure, c.allowingForLargerChunks())
	case PathTax:
		return c.pathTaxMeasurement(m)
	case TTFTTail:
		return c.tailMeasurement(m)
	case Errors:
		return c.shareMeasurement(errorTally, c.sent, m.Floor)
	default:
		return c.durationMeasurement(m, m.Figure, c.current)
	}
}

// timeoutsAsSlowest is TTFT, with a timeout counted as the time waited and at
// least as the slowest of the given answers.
func timeoutsAsSlowest(answers []Sample) metric.Figure {
	slowest := slices.Max(metric.Wait.Of(answers))
	return func(s Sample) (float64, bool) {
		if timedOut(s) {
			waited, _ := metric.Duration(&s.TTFT)
			return max(waited, slowest), true
		}
		return metric.Wait(s)
	}
}

func (c comparison) logShift(f metric.Figure, current []Sample, driftFactor float64) (shift, bool) {
	if c.paired {
		return pairedLogShift(f, c.reference[0], current)
	}
	drift := driftFactor * c.options.Drift
	s, measured := logShift(f, stats.MedianCentre, c.reference, current, drift)
	// Each centre leaps at a mix of fast and slow requests where the other holds
	// still, so a slowdown has to show in both.
	if measured && s.size() >= math.Log1p(c.options.Tolerance) {
		second, _ := logShift(f, stats.HodgesLehmann, c.reference, current, drift)
		s.p = max(s.p, second.p)
	}
	return s, measured
}

func (c comparison) durationMeasurement(m metric.Metric, f metric.Figure, current []Sample) (measurement, bool) {
	s, measured := c.logShift(f, current, m.Drift)
	found := measurement{shift: s, baseline: exp(s.from), current: exp(s.to), ratioOf: exp}
	found.least = math.Log1p(max(c.options.Tolerance, m.Floor/found.baseline))
	found.worse = s.size() >= found.least
	found.better = -s.size() >= math.Log1p(max(c.options.Tolerance, m.Floor/found.current))
	return found, measured
}

// pathTaxMeasurement fails only where the wait itself grew. A faster or shorter
// answer raises the path tax harmlessly.
func (c comparison) pathTaxMeasurement(m metric.Metric) (measurement, bool) {
	s, measured := c.logShift(metric.Quotient(metric.Wait, metric.Gen), c.current, m.Drift)
	share := func(logit float64) float64 { return 1 / (1 + exp(-logit)) }
	found := measurement{shift: s, baseline: share(s.from), current: share(s.to), least: math.Log1p(c.options.Tolerance)}
	found.ratioOf = func(size float64) float64 { return share(s.from+size) / found.baseline }

	// Of an answer that takes no time, the path tax says nothing that TTFT does not.
	telling := c.before.gen >= noticeable
	shorter := c.now.gen*(1+c.options.Tolerance) < c.before.gen
	found.worse = telling && s.size() >= found.least && c.found[TTFT].worse && (!shorter || c.streamingBecameWaiting())
	found.better = telling && -s.size() >= found.least && c.found[TTFT].better
	return found, measured
}

// streamingBecameWaiting tells a buffered answer from a shorter or faster one:
// the time that left the stream turns up before the first token.
func (c comparison) streamingBecameWaiting() bool {
	return c.before.streaming >= noticeable && c.now.streaming > 0 &&
		c.now.streamingPerWait*collapse <= c.before.streamingPerWait &&
		c.now.ttft-c.before.ttft >= c.before.streaming/2 &&
		(c.now.outputTokens == 0 || c.now.outputTokens*2 > c.before.outputTokens)
}

// burst reports whether an answer that used to stream now arrives at once.
func (c comparison) burst() bool {
	return c.streamingBecameWaiting() && c.now.streaming*collapse <= c.before.streaming
}

// unbuffered is the reverse of burst. Gaps appear where there were none, and
// the answer starts sooner and ends no later.
func (c comparison) unbuffered() bool {
	tolerated := 1 + c.options.Tolerance
	return c.before.streaming*collapse <= c.before.ttft &&
		c.before.ttft-c.now.ttft >= max(noticeable, collapse*c.before.streaming) &&
		c.now.ttft+c.now.streaming <= markedly*tolerated*(c.before.ttft+c.before.streaming)
}
