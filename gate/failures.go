package gate

import "github.com/tokenlag/tokenlag/internal/metric"

func (c comparison) failuresMeasurement(m metric.Metric) (measurement, bool) {
	found, measured := c.countsOf(failure, failure, c.sent).test(m.Floor)
	return found.withoutFloor(), measured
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
	found, _ := own.test(floor)
	found = found.withoutFloor()
	if probes == 1 {
		return found
	}
	pooled, _ := pool.test(floor)
	pooled = pooled.withoutFloor()
	found.p = min(2*found.p, max(found.p, 0.5))
	p := 2 * pooled.p / float64(probes)
	if pooled.worse && found.current > found.baseline && (p < found.p || !found.worse) {
		found.p, found.worse, found.pooled = min(p, 1), true, &pool.now
	}
	return found
}
