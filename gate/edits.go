package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// What Probe.Changes holds where it names no key of the suite.
const (
	Unchanged = "none"
	Added     = "added"
	Removed   = "removed"
)

// An EditPolicy says what becomes of probes whose request was edited.
type EditPolicy struct {
	// Accepted lets the head be slower than the base that it is paired with, though not fail more often.
	Accepted bool
	// AwaitBaseline only measures a probe whose baseline is missing or for another request, if others can be compared.
	AwaitBaseline bool
	// AwaitModel does the same where the baseline asked for another model.
	AwaitModel bool
	// Renewed says that a fresh baseline was proposed for the probes that await one, and NotRenewed why that failed.
	Renewed    bool
	NotRenewed error
	// Uncompared says what of a change could not be compared. Unless it is Accepted, the check does not pass.
	Uncompared error
}

// An EditState is what an edit to the suite means for a probe.
type EditState int

// The states.
const (
	Unedited EditState = iota
	// EditCompared is a new request that was sent beside the old one. EditAccepted is any head that is slower, and allowed to be.
	EditCompared
	EditAccepted
	// EditAwaiting is a probe that works, and lacks only a baseline for what it now asks. EditFailing is one that does not work.
	EditAwaiting
	EditFailing
	// EditRemoved is a probe that the suite no longer has.
	EditRemoved
)

func (p Probe) edited() bool { return p.Against != nil && p.Changes != nil }

func (p Probe) has(change string) bool { return slices.Contains(p.Changes, change) }

// weighEdits takes the probes that an edit left without a match out of the verdict, unless they fail or nothing else was compared.
func (r *Report) weighEdits() {
	policy := r.Policy.Edits
	comparedSome := false
	for i := range r.Probes {
		state := policy.stateOf(r.Probes[i])
		r.Probes[i].Edit = state
		probe := &r.Probes[i]
		mayBeAccepted := probe.Input.edited() || policy.Accepted && probe.Input.Against != nil
		if mayBeAccepted && probe.Verdict == Regression && probe.Outlook == Settled && probe.failedMore() {
			probe.Outlook = Open // A slowdown may yet be accepted, so it settles nothing about failures.
		}
		comparedSome = comparedSome || state == Unedited || state == EditCompared || state == EditAccepted
	}
	for i := range r.Probes {
		switch probe := &r.Probes[i]; {
		case probe.Edit == Unedited, probe.Edit == EditCompared:
		case probe.Edit == EditAccepted:
			probe.Verdict = Pass
		case probe.Edit == EditFailing:
			probe.doubt(ReasonTooFewRuns, finding.Unmatched{Requests: requestsOf(probe.Counted.Samples)})
		case probe.Edit == EditAwaiting && policy.NotRenewed != nil:
			probe.doubt(ReasonRequestChanged, finding.NotRenewed{Err: policy.NotRenewed})
		case comparedSome, policy.Renewed:
			*probe = probe.onlyMeasured()
		case !policy.AwaitBaseline:
			probe.doubt("", finding.NoCommonProbe{})
		}
	}
}

func (p EditPolicy) stateOf(result ProbeResult) EditState {
	probe := result.Input
	switch {
	case probe.Against != nil && p.Accepted && result.Verdict == Regression && !result.mayFailMore():
		return EditAccepted
	case probe.Against != nil && (!probe.edited() || probe.has(Added) || probe.has(Removed)):
		return Unedited // Two addresses were sent the same request.
	case probe.Against != nil:
		return EditCompared
	case !p.hasNoMatch(result) || probe.Current.Ending != Whole || len(probe.Current.Samples) == 0:
		return Unedited
	case probe.has(Removed):
		return EditRemoved
	case plainlyWorks(requestsOf(result.Counted.Samples)):
		return EditAwaiting
	default:
		return EditFailing
	}
}

func (r ProbeResult) failedMore() bool {
	return r.Metrics[metric.Errors].Current > r.Metrics[metric.Errors].Baseline
}

// mayFailMore reports whether failures are suspect or worse, or rose at all in a round that lacked the time to tell.
func (r ProbeResult) mayFailMore() bool {
	status := r.Metrics[metric.Errors].Status
	return status == Regressed || status == Suspect || r.Input.Current.Short && r.failedMore()
}

// hasNoMatch reports whether an edit left the probe without anything to compare it with.
func (p EditPolicy) hasNoMatch(result ProbeResult) bool {
	if result.Reason == ReasonNoBaseline || result.Reason == ReasonRequestChanged {
		return result.Input.Changes != nil || p.AwaitBaseline
	}
	return p.AwaitModel && result.Verdict == Reroute && !result.Silent
}

func plainlyWorks(requests finding.Requests) bool {
	return requests.Answered >= MinRuns && float64(requests.Failed) <= mostFailedUnmatched*float64(requests.Answered+requests.Failed)
}

func (r *ProbeResult) doubt(reason Reason, cause finding.Finding) {
	r.Verdict, r.Reason, r.Cause = Inconclusive, reason, finding.Of(cause)
}

func (r ProbeResult) onlyMeasured() ProbeResult {
	return ProbeResult{
		Name: r.Name, Verdict: Measured, BaselineModels: []string{}, Models: r.Models, Runs: r.Runs,
		Metrics: map[metric.Key]MetricResult{}, Input: r.Input, Counted: r.Counted, Edit: r.Edit,
	}
}
