package gate

import (
	"cmp"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// An attempt is one set of requests, measured.
type attempt struct {
	comparison
	// creep is the comparison with the first rounds, if there are later ones.
	creep *comparison
	// rerouted are the answers from a model that the reference lacks.
	rerouted []Sample
	// slowerPrompts are the lines of the prompts that are over the ceiling.
	slowerPrompts []int
	// gated is false when too few answers came from the reference's model. Latency
	// is then only shown, and failures alone can fail the probe.
	gated bool
	// shortage is set when there are too few answers for any verdict but one on failures.
	shortage *obstacle

	// remaining runs could still be sent, and failuresAtBest is the test of failures if they all succeed.
	remaining      int
	failuresAtBest measurement
}

func (t trial) measure(second bool) *attempt {
	a := &attempt{shortage: t.shortage(second), remaining: max(t.Remaining, 0)}
	sent, reference := t.Current.attempt(second).Samples, t.reference(second)
	judged := filter(sent, isFresh)
	if !t.comparesTwoModels() {
		a.rerouted = filter(sent, t.known.Lacks)
	}
	a.gated = a.shortage == nil
	// Side by side, another model is the change's own doing, and sets nothing aside.
	if len(a.rerouted) > 0 && !t.paired() {
		// A timeout names no model, so it counts as a failure and not as that model's latency.
		kept := filter(judged, func(s Sample) bool { return metric.Answered(s) && !t.known.Lacks(s) })
		a.gated = a.gated && len(kept) >= leastValues
		if a.gated {
			judged = kept
		}
	}
	reference = withoutPausedGaps(withoutRecounts(reference, judged), judged)
	rawReference, rawCurrent := reference, judged
	if a.gated && len(t.known) > 1 && !t.comparesTwoModels() {
		reference, judged = alignModels(reference, judged)
	}
	if !t.paired() {
		reference, judged = levelPrompts(reference, judged)
	}

	c := comparison{options: t.policy, reference: reference, sent: sent, current: judged, paired: t.paired(), queued: t.Current.UnderLoad()}
	c.rawReference, c.rawCurrent = rawReference, rawCurrent
	a.comparison = c.measure()
	a.slowerPrompts = a.holdToCeiling()
	if a.gated && len(reference) > FirstRounds {
		c.reference, c.whole = reference[:FirstRounds], a.found
		a.creep = new(c.measure())
	}
	return a
}

// weight is the attempt's part of alpha, where a whole probe has 1.
func (a *attempt) weight() float64 {
	if a.gated {
		return 1
	}
	return metric.Of(metric.Errors).Weight
}

// weights are those of the metrics that can fail the attempt.
func (a *attempt) weights() map[metric.Key]float64 {
	if a.gated {
		return a.found.weights(tableWeights)
	}
	return map[metric.Key]float64{metric.Errors: a.weight()}
}

func (a *attempt) tests() []stats.Test {
	var tests []stats.Test
	add := func(found measurements, weights map[metric.Key]float64) {
		for key, weight := range weights {
			if found[key].worse && weight > 0 {
				tests = append(tests, stats.Test{P: found[key].p, Weight: weight})
			}
		}
	}
	add(a.found, a.weights())
	if a.creep != nil {
		add(a.creep.found, a.creep.found.weights(creepWeights))
	}
	return tests
}

// A judgement is an attempt's metrics against the reference, and against its first rounds.
type judgement struct{ metrics, creep map[metric.Key]MetricResult }

func (j judgement) fails() bool { return anyRegressed(j.metrics, j.creep) }

// judge gives each metric its status. What failed in an earlier attempt has already
// beaten the odds of the whole check, so it is tested alone, at the full alpha.
func (a *attempt) judge(levels levels, earlier judgement) judgement {
	type byMetric = map[metric.Key]MetricResult
	results := func(found measurements, table weighing, weights map[metric.Key]float64, earlier byMetric) byMetric {
		fails := func(key metric.Key) float64 {
			if earlier[key].Status == Regressed && weights[key] > 0 {
				return a.options.Alpha
			}
			return weights[key] * levels.spent
		}
		return found.results(table, fails, func(key metric.Key) float64 { return weights[key] * levels.promised })
	}
	judged := judgement{metrics: results(a.found, tableWeights, a.weights(), earlier.metrics)}
	if a.creep != nil {
		judged.creep = results(a.creep.found, creepWeights, a.creep.found.weights(creepWeights), earlier.creep)
	}
	return judged
}

// canTest reports whether the attempt measured and gates everything that failed in an earlier one.
func (a *attempt) canTest(earlier judgement) bool {
	for _, results := range []map[metric.Key]MetricResult{earlier.metrics, earlier.creep} {
		for key, result := range results {
			if _, measured := a.found[key]; result.Status == Regressed && result.Repeats == "" && (!measured || !a.gated && key != metric.Errors) {
				return false
			}
		}
	}
	return true
}

// withinFirstRounds reports whether nothing is suspect against the first rounds.
// A duration within the ordinary ups and downs is not: a baseline
// that refused its slower nights would come to fail them.
func (a *attempt) withinFirstRounds() bool {
	for _, f := range cmp.Or(a.creep, &a.comparison).found {
		ordinary := f.ratioOf != nil && f.p > lenientLevel
		if f.worse && !ordinary && !f.repeats {
			return false
		}
	}
	return true
}
