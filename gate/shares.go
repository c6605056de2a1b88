package gate

import (
	"math"

	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	// shareDrift is the assumed spread of a share between rounds, on the arcsine
	// scale: a share of 5% moves by about 3 points.
	shareDrift = 0.07
	// leastEvents keeps a request or two from failing a short round.
	leastEvents = 3
	// The least rises that matter, as shares of all requests.
	leastTailRise  = 0.15
	leastErrorRise = 0.10

	// The tail starts at this quantile of the reference, moved up by tailDeviations
	// of the noise between rounds, and at tailFactor times its centre or more.
	tailQuantile   = 0.9
	tailDeviations = 2.5
	tailFactor     = 2
)

// A tally counts the requests of a round to which something happened.
type tally struct{ events, requests int }

func (t tally) share() float64 { return float64(t.events) / float64(t.requests) }

// arcsine puts a share on the scale where its error depends on the requests alone.
func (t tally) arcsine() stats.Estimate {
	return stats.Estimate{Value: math.Asin(math.Sqrt(t.share())), Error: 0.5 / math.Sqrt(float64(t.requests))}
}

// shareFinding tests a share as it does a duration, with the round as the unit:
// slow and failed requests come in spells.
func (c comparison) shareFinding(tallyOf func([]Sample) tally, current []Sample, leastRise float64) (finding, bool) {
	now := tallyOf(current)
	if now.requests == 0 {
		return finding{}, false
	}
	tallies := make([]tally, len(c.reference))
	rounds := make([]summary, len(c.reference))
	for i, samples := range c.reference {
		tallies[i] = tallyOf(samples)
		rounds[i] = summary{tallies[i].arcsine(), i, tallies[i].requests}
	}
	s := shiftFromRounds(rounds, now.arcsine(), shareDrift)

	for _, wild := range s.wild {
		tallies[wild.round] = tally{}
	}
	var before tally
	for _, t := range tallies {
		before.events += t.events
		before.requests += t.requests
	}
	rise := now.share() - before.share()
	return finding{
		shift: s, baseline: before.share(), current: now.share(),
		worse:  rise > leastRise && now.events >= leastEvents,
		better: -rise > leastRise,
	}, true
}

func (c comparison) findTailLine() float64 {
	// Each round's own tail is measured from its own middle, so a wild round has no say.
	reaches := make([]float64, len(c.reference))
	for i, samples := range c.reference {
		sorted := stats.Sorted(figure(Sample.ttft).of(samples))
		reaches[i] = stats.Quantile(sorted, tailQuantile) / stats.Quantile(sorted, 0.5)
	}
	ttft := c.found[TTFT]
	allowance := 1 + c.options.Tolerance
	if !c.paired {
		allowance = max(allowance, exp(tailDeviations*ttft.noise))
	}
	return max(ttft.baseline*max(tailFactor, stats.Median(reaches)*allowance), ttft.baseline+stallNoise)
}

func (c comparison) tailFinding() (finding, bool) {
	if _, measured := c.found[TTFT]; !measured {
		return finding{}, false
	}
	return c.shareFinding(c.tailTally, c.current, leastTailRise)
}

func (c comparison) tailTally(samples []Sample) tally {
	timeouts := count(samples, Sample.timedOut)
	slow := count(samples, func(s Sample) bool { return s.answered() && s.TTFT > c.tailLine })
	return tally{events: slow + timeouts, requests: count(samples, Sample.answered) + timeouts}
}

func (c comparison) errorsFinding(sent []Sample) (finding, bool) {
	return c.shareFinding(errorTally, sent, leastErrorRise)
}

// errorTally leaves out requests that were rate limited: they say nothing of the endpoint's health.
func errorTally(samples []Sample) tally {
	return tally{events: count(samples, Sample.failed), requests: len(samples) - count(samples, Sample.rateLimited)}
}
