package gate

import (
	"math"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// outlook says what the remaining runs could do to the judgement.
func (a *attempt) outlook(judged judgement, levels levels) Outlook {
	level := levels.promised * metric.Of(metric.Errors).Weight
	switch {
	case a.remaining == 0:
		return Open
	case a.failuresAtBest.status(level) == Regressed && count(a.sent, metric.Answered) > 0:
		return Failing
	case a.shortage != nil:
		return Open
	case a.paired && a.gated:
		return a.sideBySideOutlook(judged, levels)
	case len(a.rerouted) > 0 && len(a.rerouted) < count(a.sent, metric.Answered):
		return Open
	}
	sure, open := a.prospects(a.found, a.weights(), judged.metrics, levels)
	if a.creep != nil {
		sureOfCreep, openToCreep := a.prospects(a.creep.found, a.creep.found.weights(creepWeights), judged.creep, levels)
		sure, open = sure || sureOfCreep, open || openToCreep
	}
	if open && !sure {
		return Open
	}
	return Settled
}

// prospects reports whether some metric is sure to fail, and whether some metric may yet go either way.
func (a *attempt) prospects(
	found measurements, weights map[metric.Key]float64, results map[metric.Key]MetricResult, levels levels,
) (sure, open bool) {
	unsent := float64(a.remaining) / float64(len(a.sent)+a.remaining)
	for key, f := range found {
		if weights[key] == 0 {
			continue
		}
		regressed := results[key].Status == Regressed
		level := weights[key] * levels.promised
		if f.ratioOf == nil {
			atBest, _ := f.counts.afterGood(a.remaining).test(metric.Of(key).Floor)
			sure = sure || regressed && atBest.status(level) == Regressed
			// One slow or failed request beyond the usual is enough, since a few runs say little.
			open = open || math.Round((f.current-f.baseline)*float64(f.counts.now.requests)) >= 1
			continue
		}
		wobble := f.sampling * math.Sqrt(unsent)
		atEnd := f
		atEnd.noise = math.Sqrt(max(0, f.noise*f.noise-wobble*wobble))
		// The first runs may have met a slow spell, so less than a doubling takes the whole round.
		sure = sure || regressed && f.size()-wobbles*wobble >= max(f.failsFrom(level), math.Log(doubled))
		open = open || regressed || f.worse && f.size() > f.noise || f.size()+wobbles*wobble >= atEnd.failsFrom(level)
	}
	return sure, open
}
