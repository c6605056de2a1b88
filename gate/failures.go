package gate

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

func (c comparison) failuresMeasurement(m metric.Metric) (measurement, bool) {
	return c.countsOf(failure, failure, c.sent).testFailures(m.Floor)
}

// testFailures adds the ceiling to the test of a share. A short baseline cannot show that failures used to be rare,
// and that is no excuse: they are also held to twice the share of the worst round that counts, or to the floor above it.
func (n counts) testFailures(floor float64) (measurement, bool) {
	found, measured := n.test(floor)
	if !measured || n.paired {
		return found.withoutFloor(), measured
	}
	worst := 0.0
	for i, round := range n.rounds {
		if !slices.ContainsFunc(found.wild, func(wild summary) bool { return wild.round == i }) {
			worst = max(worst, round.share())
		}
	}
	if ceiling := (TailRule{doubled, floor}).Above(worst); n.now.share() > ceiling {
		spells := func(requests int) int { return int(math.Round(float64(requests) / clumping)) }
		found.p = min(found.p, stats.BinomialTail(spells(n.now.events), spells(n.now.requests), ceiling))
	}
	return found.withoutFloor(), true
}

// poolFailures tests the failures of all the probes of an endpoint together too, since
// a share that chance explains in each may be beyond doubt in their sum.
func poolFailures(trials []trial, attemptOf func(trial) *attempt) {
	type endpoint struct {
		name   string
		paired bool
	}
	groups := map[endpoint][]*attempt{}
	for _, t := range trials {
		if a := attemptOf(t); a != nil {
			key := endpoint{t.Endpoint, t.paired()}
			groups[key] = append(groups[key], a)
		}
	}
	for _, group := range groups {
		var sum counts
		remaining := 0
		for _, a := range group {
			sum, remaining = sum.plus(a.found[metric.Errors].counts), remaining+a.remaining
		}
		for _, a := range group {
			if own, measured := a.found[metric.Errors]; measured {
				a.found[metric.Errors] = withPool(own.counts, sum, len(group))
				a.failuresAtBest = withPool(own.counts.afterGood(a.remaining), sum.afterGood(remaining), len(group))
			}
		}
	}
}

// afterGood adds requests to which nothing happened.
func (n counts) afterGood(requests int) counts {
	n.now.requests += requests
	return n
}

// withPool is a probe's own test of failures or, where that says more, the one of its whole pool.
// Each has half of the probe's chance of a false alarm, and the pool has that half from every probe.
func withPool(own, pool counts, probes int) measurement {
	floor := metric.Of(metric.Errors).Floor
	found, _ := own.testFailures(floor)
	if probes == 1 {
		return found
	}
	pooled, _ := pool.testFailures(floor)
	found.p = min(2*found.p, max(found.p, 0.5))
	p := 2 * pooled.p / float64(probes)
	if pooled.worse && found.current > found.baseline && (p < found.p || !found.worse) {
		found.p, found.worse, found.pooled = min(p, 1), true, &pool.now
	}
	return found
}
