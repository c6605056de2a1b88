package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func (t trial) judge(levels levels) ProbeResult {
	answered := answers(t.Current.Samples)
	serving := identity.Of(answered)
	result := ProbeResult{
		Name:           t.Name,
		BaselineModels: t.known.Names(serving),
		Models:         serving.Names(t.known),
		Runs:           len(answered),
	}
	if len(serving) == 0 && len(t.known) == 0 && t.Current.Model != "" && t.askedForSameModel() {
		result.BaselineModels, result.Models = []string{t.Current.Model}, []string{t.Current.Model}
	}
	if !t.paired() {
		result.BaselineRounds = len(t.rounds)
	}
	if t.blocked != nil {
		result.Verdict, result.Reason, result.Cause = Inconclusive, t.blocked.reason, t.blocked.cause.String()
		result.Metrics = measurements{}.results(weights, unreachable, unreachable)
		return result
	}

	result.IdentityUnverified = len(t.first.rerouted) == 0 && !t.known.CanVerify(t.Current.Model, answered)
	result.ReroutedShare = tidy(float64(len(t.first.rerouted)) / float64(len(answered)))
	result.Silent = len(t.first.rerouted) > 0 && t.askedForSameModel()
	if t.first.gated {
		t.gate(&result, levels)
		return result
	}
	result.Verdict, result.Cause = Reroute, t.reroute(t.first).String()
	result.Metrics = t.first.found.results(weights, unreachable, unreachable)
	result.note(t.notes(t.first, result)...)
	return result
}

// gate gives the verdict on a probe whose latency can be judged.
func (t trial) gate(result *ProbeResult, levels levels) {
	shown := t.first
	shown.report(result, weighted(weights, levels.spent), weighted(creepWeights, levels.spent), levels)
	alarmed := anyRegressed(result.Metrics, result.Creep)
	if alarmed && len(t.Current.Confirmation) > 0 {
		shown = t.confirm(result, levels)
	}

	switch {
	case anyRegressed(result.Metrics, result.Creep):
		reason, cause := shown.regressionCause(*result)
		result.Verdict, result.Reason, result.Cause = Regression, reason, cause.String()
	case len(t.first.rerouted) > 0:
		result.Verdict, result.Cause = Reroute, t.reroute(t.first).String()
	case len(shown.rerouted) > 0:
		t.identifySecondAttempt(result, shown)
		result.Verdict, result.Cause = Reroute, t.reroute(shown).String()
	default:
		result.Verdict = Pass
		result.Recordable = !alarmed && !t.paired() && shown.withinFirstRounds() && len(t.versionChanges()) == 0 && replayed(shown.sent) == nil
	}
	result.note(t.notes(shown, *result)...)
}

func (a attempt) report(result *ProbeResult, fails, failsAsCreep bar, levels levels) {
	result.Runs = count(a.current, metric.Answered)
	result.Metrics = a.found.results(weights, fails, weighted(weights, levels.promised))
	if a.creep != nil {
		result.Creep = a.creep.found.results(creepWeights, failsAsCreep, weighted(creepWeights, levels.promised))
	}
}

// confirm judges the second attempt, and returns the attempt that the result
// now describes. What failed the first time has already beaten the odds of the
// whole check, so it is tested alone, at the full alpha.
func (t trial) confirm(result *ProbeResult, levels levels) attempt {
	var second attempt
	if t.shortage(true) == nil {
		second = t.measure(true)
	}
	first, firstCreep := result.Metrics, result.Creep
	if !second.gated || !second.measuredWhatFailed(first, firstCreep) {
		result.note(finding.Unconfirmed(requestsOf(t.Current.Confirmation)))
		return t.first
	}

	again := func(earlier map[Metric]MetricResult, weight weighing) bar {
		return func(m metric.Metric) float64 {
			if earlier[m.Key].Status == Regressed {
				return t.options.Alpha
			}
			return weight(m) * levels.spent
		}
	}
	second.report(result, again(first, weights), again(firstCreep, creepWeights), levels)
	result.FirstAttempt = first
	result.note(finding.Confirmed(anyRegressed(result.Metrics, result.Creep)))
	return second
}

func (a attempt) measuredWhatFailed(earlier ...map[Metric]MetricResult) bool {
	for _, results := range earlier {
		for metric, result := range results {
			if _, measured := a.found[metric]; result.Status == Regressed && !measured {
				return false
			}
		}
	}
	return true
}

// identifySecondAttempt reports a reroute that began only with the confirmation.
func (t trial) identifySecondAttempt(result *ProbeResult, second attempt) {
	serving := identity.Of(answers(t.Current.Samples, second.sent))
	result.BaselineModels, result.Models = t.known.Names(serving), serving.Names(t.known)
	result.ReroutedShare = tidy(float64(len(second.rerouted)) / float64(count(second.sent, metric.Answered)))
	result.Silent = t.askedForSameModel()
}

func (r *ProbeResult) note(findings ...finding.Finding) {
	r.Notes = append(r.Notes, finding.Sentences(findings...)...)
}
