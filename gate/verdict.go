package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func (t trial) judge(levels levels) ProbeResult {
	answered := answers(t.Current.Samples)
	result := ProbeResult{Name: t.Name, Runs: len(answered)}
	t.nameServing(&result, answered)
	if !t.paired() {
		result.BaselineRounds = len(t.rounds)
	}
	if t.blocked != nil {
		return result.blockedBy(t.blocked)
	}

	shown, judged := t.first, t.first.judge(levels, judgement{})
	alarmed := judged.fails()
	if result.Outlook = shown.outlook(judged, levels); alarmed && t.second != nil {
		shown, judged = t.confirm(&result, judged, levels)
	}
	// An endpoint that never answers may as well be misnamed, so it is no regression.
	if len(answered) == 0 || shown.shortage != nil && !judged.fails() {
		return result.blockedBy(t.first.shortage)
	}
	result.Runs, result.Metrics, result.Creep = count(shown.current, metric.Answered), judged.metrics, judged.creep

	rerouting := t.first
	if len(rerouting.rerouted) == 0 && len(shown.rerouted) > 0 && !judged.fails() {
		rerouting = shown
		t.nameServing(&result, answers(t.Current.Samples, shown.sent))
	}
	result.IdentityUnverified = len(t.first.rerouted) == 0 && !t.known.CanVerify(t.Current.Model, answered)
	result.ReroutedShare = tidy(tally{len(rerouting.rerouted), count(rerouting.sent, metric.Answered)}.share())
	result.Silent = len(rerouting.rerouted) > 0 && t.askedForSameModel()

	switch {
	case judged.fails():
		reason, cause := shown.regressionCause(judged)
		result.Verdict, result.Reason, result.Cause = Regression, reason, cause.String()
		t.locate(&result, shown)
	case len(rerouting.rerouted) > 0:
		result.Verdict, result.Cause = Reroute, t.reroute(rerouting).String()
	default:
		result.Verdict = Pass
		result.Oddities = finding.Sentences(shown.oddities(judged)...)
		result.Recordable = !alarmed && !t.paired() && shown.withinFirstRounds() &&
			len(t.versionChanges())+len(result.Oddities) == 0 && replayed(shown.sent) == nil
	}
	t.weighFingerprint(&result, shown)
	result.Notes = append(result.Notes, result.Oddities...)
	result.note(t.notes(shown, result)...)
	return result
}

func (r ProbeResult) blockedBy(blocked *obstacle) ProbeResult {
	r.Verdict, r.Reason, r.Cause = Inconclusive, blocked.reason, blocked.cause.String()
	r.Metrics, r.FirstAttempt, r.Notes = measurements{}.results(tableWeights, nil, nil), nil, nil
	return r
}

func (t trial) nameServing(result *ProbeResult, answered []Sample) {
	serving := identity.Of(answered)
	result.BaselineModels, result.Models = t.known.Names(serving), serving.Names(t.known)
	if len(serving) == 0 && len(t.known) == 0 && t.Current.Model != "" && t.askedForSameModel() {
		result.BaselineModels, result.Models = []string{t.Current.Model}, []string{t.Current.Model}
	}
}

// confirm judges the second attempt, and returns the attempt that the result now describes.
func (t trial) confirm(result *ProbeResult, first judgement, levels levels) (*attempt, judgement) {
	second := t.second.judge(levels, first)
	result.Outlook = t.second.outlook(second, levels)
	// Too few answers can confirm failures, but never clear them.
	if !t.second.canTest(first) || t.second.shortage != nil && !second.fails() {
		result.note(finding.Unconfirmed(requestsOf(t.second.sent)))
		return t.first, first
	}
	result.FirstAttempt = first.metrics
	result.note(finding.Confirmed(second.fails()))
	return t.second, second
}

func (r *ProbeResult) note(findings ...finding.Finding) {
	r.Notes = append(r.Notes, finding.Sentences(findings...)...)
}
