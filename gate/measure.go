package gate

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// The least changes, in milliseconds, that timers and schedulers do not cause alone.
const (
	ttftNoise  = 5
	gapNoise   = 0.5
	stallNoise = 20
)

const (
	// stallDrift widens the assumed drift: the longest gap of an answer moves
	// more between rounds than its mean does.
	stallDrift = 2
	// pathTaxDrift does so for a ratio of two durations that each drift.
	pathTaxDrift = math.Sqrt2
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
	current   []Sample
	paired    bool

	before, now profile
	found       findings
}

// measure fills in the findings. Failures are counted in all that was sent,
// which holds more than current when some answers came from another model.
func (c comparison) measure(sent []Sample) comparison {
	referenceAnswers, currentAnswers := answers(c.reference...), answers(c.current)
	c.before, c.now = profileOf(referenceAnswers), profileOf(currentAnswers)
	c.found = findings{}
	keep := func(metric Metric) func(finding, bool) {
		return func(f finding, measured bool) {
			if measured {
				c.found[metric] = f
			}
		}
	}

	keep(TTFT)(c.durationFinding(timeoutsAsSlowest(referenceAnswers), c.current, 1, ttftNoise))
	keep(Gap)(c.gapFinding())
	keep(Stall)(c.stallFinding())
	keep(PathTax)(c.pathTaxFinding())
	keep(TTFTTail)(c.tailFinding())
	keep(Errors)(c.errorsFinding(sent))
	return c
}

// timeoutsAsSlowest is TTFT, with a timeout counted as the time waited and at
// least as the slowest of the given answers.
func timeoutsAsSlowest(answers []Sample) figure {
	slowest := slices.Max(figure(Sample.ttft).of(answers))
	return func(s Sample) (float64, bool) {
		if s.timedOut() {
			waited, _ := duration(&s.TTFT)
			return max(waited, slowest), true
		}
		return s.ttft()
	}
}

func (c comparison) logShift(f figure, current []Sample, driftFactor float64) (shift, bool) {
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

func (c comparison) durationFinding(f figure, current []Sample, driftFactor, timerNoise float64) (finding, bool) {
	s, measured := c.logShift(f, current, driftFactor)
	found := finding{shift: s, baseline: exp(s.from), current: exp(s.to), ratioOf: exp}
	found.least = math.Log1p(max(c.options.Tolerance, timerNoise/found.baseline))
	found.worse = s.size() >= found.least
	found.better = -s.size() >= math.Log1p(max(c.options.Tolerance, timerNoise/found.current))
	return found, measured
}

// pathTaxFinding fails only where the wait itself grew. A faster or shorter
// answer raises the path tax harmlessly.
func (c comparison) pathTaxFinding() (finding, bool) {
	s, measured := c.logShift(Sample.waitOdds, c.current, pathTaxDrift)
	share := func(logit float64) float64 { return 1 / (1 + exp(-logit)) }
	found := finding{shift: s, baseline: share(s.from), current: share(s.to), least: math.Log1p(c.options.Tolerance)}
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
