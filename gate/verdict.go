package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func (t trial) judge(levels levels) ProbeResult {
	result := ProbeResult{Name: t.Name}
	t.describe(&result, false)
	t.nameServing(&result, answers(t.Current.Samples))
	if !t.paired() {
		result.BaselineRounds = len(t.rounds)
	}
	if t.blocked != nil {
		if t.blocked.reason == ReasonBypassed {
			result.Outlook = Settled // Each further run may spend real tokens.
		}
		return result.blockedBy(t.blocked)
	}

	counted, judged := t.first, t.first.judge(levels, judgement{})
	result.Outlook = counted.outlook(judged, levels)
	alarmed := judged.fails()
	if alarmed && t.second != nil {
		counted, judged = t.confirm(&result, judged, levels)
	}
	// An endpoint that never answers may as well be misnamed, so it is no regression.
	if t.neverAnswered() || counted.shortage != nil && !judged.fails() {
		return result.blockedBy(t.first.shortage)
	}
	t.describe(&result, counted == t.second)
	result.Runs, result.Gated = count(counted.current, metric.Answered), counted.gated
	result.Metrics, result.Creep = judged.metrics, judged.creep
	result.Counts, result.PrefixBreak = counted.typicalCounts(), counted.prefixBreak()

	rerouting := t.weighIDs(&result, counted, judged)
	switch {
	case judged.fails():
		found := t.diagnose(counted, judged)
		result.Verdict, result.Reason, result.Cause = Regression, found.reason, finding.Of(found.cause)
		result.Where, result.Evidence = found.where, finding.Of(found.evidence)
		counted.namePrompts(&result)
	case len(rerouting.rerouted) > 0:
		result.Verdict, result.Cause = Reroute, finding.Of(t.reroute(rerouting))
	default:
		result.Verdict, result.Oddities = Pass, counted.oddities(judged)
		result.Recordable = !alarmed && len(result.Oddities) == 0 && t.isOrdinary(counted)
	}
	t.nameFailingTools(&result, counted)
	t.weighFingerprint(&result, counted)
	for _, oddity := range result.Oddities {
		result.note(oddity)
	}
	result.note(t.notes(counted, result)...)
	return result
}

// describe says which attempt the result is about.
func (t trial) describe(result *ProbeResult, second bool) {
	result.Counted, result.SecondCounted = t.Current.attempt(second), second
	result.Reference, result.Stages = t.referenceRounds(second), t.allStages(second)
	result.Runs = count(result.Counted.Samples, metric.Answered)
}

// weighIDs returns the attempt that decides on a reroute: the first, unless only a passing second one met another model.
func (t trial) weighIDs(result *ProbeResult, counted *attempt, judged judgement) *attempt {
	rerouting := t.first
	if len(rerouting.rerouted) == 0 && len(counted.rerouted) > 0 && !judged.fails() {
		rerouting = counted
		t.nameServing(result, answers(t.Current.Samples, counted.sent))
	}
	result.IdentityUnverified = len(t.first.rerouted) == 0 && !t.known.CanVerify(t.Current.Model, answers(t.Current.Samples))
	result.ReroutedShare = tidy(tally{len(rerouting.rerouted), count(rerouting.sent, metric.Answered)}.share())
	result.Silent = len(rerouting.rerouted) > 0 && t.askedForSameModel()
	return rerouting
}

// isOrdinary reports whether a passing attempt is one more round like those of the baseline.
func (t trial) isOrdinary(a *attempt) bool {
	return !t.paired() && !t.Pooled && a.withinFirstRounds() && len(t.versionChanges()) == 0 && replayed(a.sent) == nil
}

func (r ProbeResult) blockedBy(blocked *obstacle) ProbeResult {
	r.Verdict, r.Reason, r.Cause = Inconclusive, blocked.reason, finding.Of(blocked.cause)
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

// confirm judges the second attempt, and returns the one that counts.
func (t trial) confirm(result *ProbeResult, first judgement, levels levels) (*attempt, judgement) {
	second := t.second.judge(levels, first)
	// Too few answers can confirm failures, but never clear them.
	canTell := func(Round) bool { return t.second.canTest(first) && (t.second.shortage == nil || second.fails()) }
	if !t.Current.secondCounts(canTell) {
		result.Outlook = Open
		result.note(finding.Unconfirmed(requestsOf(t.second.sent)))
		return t.first, first
	}
	result.FirstAttempt, result.Outlook = first.metrics, t.second.outlook(second, levels)
	result.note(finding.Confirmed(second.fails()))
	return t.second, second
}

func (r *ProbeResult) note(findings ...finding.Finding) {
	for _, found := range findings {
		if found != nil {
			r.Notes = append(r.Notes, finding.Of(found))
		}
	}
}
