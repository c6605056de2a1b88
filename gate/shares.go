package gate

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// An event says whether something happened to a request, and whether the request counts at all.
type event func(Sample) (happened, counts bool)

// failure leaves out requests that were excused: they say nothing of the endpoint's health.
func failure(s Sample) (happened, counts bool) { return failed(s), !metric.Excused(s) }

// A tally counts the requests of a round to which something happened.
type tally struct{ events, requests int }

func tallyOf(e event, samples []Sample) (t tally) {
	for _, sample := range samples {
		if happened, counts := e(sample); counts && happened {
			t = t.plus(tally{1, 1})
		} else if counts {
			t.requests++
		}
	}
	return t
}

func (t tally) plus(other tally) tally {
	return tally{t.events + other.events, t.requests + other.requests}
}

func (t tally) share() float64 { return float64(t.events) / float64(max(t.requests, 1)) }

// arcsine puts a share on the scale where its error depends on the requests alone, if they are independent.
func (t tally) arcsine() stats.Estimate {
	return stats.Estimate{Value: math.Asin(math.Sqrt(t.share())), Error: 0.5 / math.Sqrt(float64(t.requests))}
}

// counts are all that the test of a share needs. Those of several probes can be added up.
type counts struct {
	// rounds are the reference's, the latest first.
	rounds []tally
	now    tally
	// In a paired round, onlyBase and onlyHead count the pairs in which one arm alone had the event.
	paired             bool
	onlyBase, onlyHead int
	// swell is the variance that a queue adds to each round's share.
	swell float64
}

func (c comparison) countsOf(before, now event, current []Sample) counts {
	n := counts{now: tallyOf(now, current), paired: c.paired, swell: c.swellOf(before)}
	for _, samples := range slices.Backward(c.reference) {
		n.rounds = append(n.rounds, tallyOf(before, samples))
	}
	if !c.paired {
		return n
	}
	if inBlocks(current) {
		n.onlyBase, n.onlyHead = byBlock(talliesByBlock(before, c.reference[0]), talliesByBlock(now, current))
		return n
	}
	inBase := eventsByRun(before, c.reference[0])
	for run, head := range eventsByRun(now, current) {
		if base, sent := inBase[run]; sent && head && !base {
			n.onlyHead++
		} else if base && !head {
			n.onlyBase++
		}
	}
	return n
}

func eventsByRun(e event, samples []Sample) map[int]bool {
	byRun := map[int]bool{}
	for _, sample := range samples {
		if happened, counts := e(sample); counts {
			byRun[sample.Run] = byRun[sample.Run] || happened
		}
	}
	return byRun
}

func (n counts) plus(other counts) counts {
	rounds := make([]tally, max(len(n.rounds), len(other.rounds)))
	copy(rounds, n.rounds)
	for i, round := range other.rounds {
		rounds[i] = rounds[i].plus(round)
	}
	return counts{
		rounds: rounds, now: n.now.plus(other.now), swell: max(n.swell, other.swell),
		paired: other.paired, onlyBase: n.onlyBase + other.onlyBase, onlyHead: n.onlyHead + other.onlyHead,
	}
}

// test treats a share as it does a duration, with the round as the unit, since slow and
// failed requests come in spells. In a paired round a spell meets both arms, and the pair is the unit.
func (n counts) test(floor float64) (measurement, bool) {
	var rounds []summary
	for i, round := range n.rounds {
		if round.requests > 0 {
			rounds = append(rounds, summary{n.estimate(round), i, round.share()})
		}
	}
	if n.now.requests == 0 || len(rounds) == 0 {
		return measurement{}, false
	}
	s := shiftFromRounds(rounds, n.estimate(n.now), 0)
	if n.paired {
		s.p = stats.Discordant(n.onlyBase, n.onlyHead)
	}
	var before tally
	for _, round := range rounds {
		if !slices.Contains(s.wild, round) {
			before = before.plus(n.rounds[round.round])
		}
	}
	rise := n.now.share() - before.share()
	return measurement{
		shift: s, baseline: before.share(), current: n.now.share(), counts: n,
		worse:  rise > floor && n.now.events >= leastEvents,
		better: -rise > floor,
	}, true
}

// estimate allows for events that come in spells.
func (n counts) estimate(t tally) stats.Estimate {
	e := t.arcsine()
	e.Error *= math.Sqrt(clumping)
	return widened(e, n.swell)
}

// withoutFloor is for a share of requests that people feel. More than a few matter, however many were sent, unless chance explains them.
func (f measurement) withoutFloor() measurement {
	f.worse = f.worse || f.current > f.baseline && f.counts.now.events > leastEvents && f.p <= intervalTail
	return f
}
