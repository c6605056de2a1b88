package gate

import (
	"math"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	// shareDrift is the assumed spread of a share between rounds, on the arcsine
	// scale: a share of 5% moves by about 3 points.
	shareDrift = 0.07
	// leastEvents keeps a request or two from failing a short round.
	leastEvents = 3
)

// tails start at a multiple of the reference's median. A healthy endpoint has
// spells of somewhat slow requests, so it takes more of those to count.
var tails = []struct{ factor, floors float64 }{{3, 1}, {2, 2}}

// A tally counts the requests of a round to which something happened.
type tally struct{ events, requests int }

func (t tally) share() float64 { return float64(t.events) / float64(t.requests) }

// arcsine puts a share on the scale where its error depends on the requests alone.
func (t tally) arcsine() stats.Estimate {
	return stats.Estimate{Value: math.Asin(math.Sqrt(t.share())), Error: 0.5 / math.Sqrt(float64(t.requests))}
}

// shareMeasurement tests a share as it does a duration, with the round as the unit:
// slow and failed requests come in spells.
func (c comparison) shareMeasurement(tallyOf func([]Sample) tally, current []Sample, leastRise float64) (measurement, bool) {
	now := tallyOf(current)
	if now.requests == 0 {
		return measurement{}, false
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
	return measurement{
		shift: s, baseline: before.share(), current: now.share(),
		worse:  rise > leastRise && now.events >= leastEvents,
		better: -rise > leastRise,
	}, true
}

// tailMeasurement looks at each of the tails, and reports the one that grew most surely.
func (c comparison) tailMeasurement(m metric.Metric) (measurement, bool) {
	ttft, measured := c.found[TTFT]
	if !measured {
		return measurement{}, false
	}
	usual := c.usualReach(ttft)
	var gravest measurement
	for i, tail := range tails {
		line := max(ttft.baseline*max(tail.factor, usual), ttft.baseline+noticeable)
		found, _ := c.shareMeasurement(tallyBeyond(line), c.current, tail.floors*m.Floor)
		found.tailLine = line
		if i == 0 || found.worse && (!gravest.worse || found.p < gravest.p) {
			gravest = found
		}
	}
	return gravest, true
}

// usualReach is the multiple of the median within which nine requests in ten
// stay, also in a round that drifted upward. No tail starts below it.
func (c comparison) usualReach(ttft measurement) float64 {
	const ninth, driftDeviations = 0.9, 2.5
	reaches := make([]float64, len(c.reference))
	for i, samples := range c.reference {
		sorted := stats.Sorted(metric.Wait.Of(samples))
		reaches[i] = stats.Quantile(sorted, ninth) / stats.Quantile(sorted, 0.5)
	}
	allowance := 1 + c.options.Tolerance
	if !c.paired {
		allowance = max(allowance, exp(driftDeviations*ttft.noise))
	}
	return stats.Median(reaches) * allowance
}

func tallyBeyond(line float64) func([]Sample) tally {
	return func(samples []Sample) tally {
		timeouts := count(samples, timedOut)
		slow := count(samples, func(s Sample) bool { return metric.Answered(s) && s.TTFT > line })
		return tally{events: slow + timeouts, requests: count(samples, metric.Answered) + timeouts}
	}
}

// errorTally leaves out requests that were rate limited: they say nothing of the endpoint's health.
func errorTally(samples []Sample) tally {
	return tally{events: count(samples, failed), requests: len(samples) - count(samples, metric.Excused)}
}
