package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// Compare judges each probe and each objective, and gives the gravest of their
// verdicts as that of the check. All the probes of a check belong in one call,
// because they share Policy.Alpha. The order of a round's samples does not
// matter, and the arguments are left as they are.
//
// A probe that regressed and has a Second attempt stays a regression unless
// that attempt could be measured and no longer shows the slowdown.
//
// No probes, or a policy out of range, are Inconclusive.
func Compare(probes []Probe, policy Policy) Report {
	trials := make([]trial, len(probes))
	comparing, objectiveAlpha := policy, 0.0
	comparing.Alpha, objectiveAlpha = policy.shareAlpha(policy.count(loadTests(probes, policy)))
	for i, probe := range probes {
		trials[i] = newTrial(probe, comparing)
	}
	poolFailures(trials, func(t trial) *attempt { return t.first })
	poolFailures(trials, func(t trial) *attempt { return t.second })
	allowForLooks(trials)
	holdSharesToFloors(trials)

	report := Report{Policy: policy, Probes: make([]ProbeResult, len(probes))}
	levels := levelsOf(trials, comparing.Alpha)
	for i, t := range trials {
		report.Probes[i] = t.allowForDeath(t.allowForDeadline(t.allowForLateness(t.judge(levels))))
		report.Probes[i].Input = probes[i]
	}
	report.holdObjectives(probes, objectiveAlpha)
	report.holdToRuleOut()
	report.weighEdits()
	report.conclude()
	return report
}

// conclude draws the verdict of the check from its parts.
func (r *Report) conclude() {
	r.Verdict = Measured
	if len(r.Probes) == 0 {
		r.Verdict = Inconclusive
	}
	for _, probe := range r.Probes {
		r.Verdict = graver(r.Verdict, probe.Verdict)
	}
	if edits := r.Policy.Edits; edits.Uncompared != nil && !edits.Accepted {
		r.Verdict, r.Cause = graver(r.Verdict, Inconclusive), finding.Of(finding.UncomparedEdit{Err: edits.Uncompared})
	}
	sound := true
	for _, held := range r.objectives() {
		if held.Verdict() != Pass {
			r.Verdict, sound = graver(r.Verdict, held.Verdict()), false
		}
	}
	if slices.ContainsFunc(r.Probes, func(p ProbeResult) bool { return p.Input.endedEarly() }) {
		r.Verdict, sound = graver(r.Verdict, Inconclusive), false
		r.Cause = finding.Of(finding.Incomplete{})
	}
	for i := range r.Probes {
		probe := &r.Probes[i]
		probe.Recordable = probe.Recordable && sound
		probe.Lead, probe.Length = probe.leadMetric(), r.lengthEffect(*probe)
		if probe.Outlook == Settled && r.exceedsAnObjective(*probe) {
			probe.Outlook = Open // A few requests over a target prove little, and it takes all the runs to tell.
		}
	}
}

func (p Probe) endedEarly() bool {
	return p.Current.Ending == CutShort || p.Current.Ending == GeneratorLimited
}

func levelsOf(trials []trial, alpha float64) levels {
	var tests []stats.Test
	totalWeight := 0.0
	for _, t := range trials {
		if t.first != nil {
			tests = append(tests, t.first.tests()...)
			totalWeight += t.first.weight()
		}
	}
	totalWeight = max(totalWeight, 1)
	return levels{spent: stats.HolmLevel(tests, totalWeight, alpha), promised: alpha / totalWeight}
}

// levels say how much of alpha a test gets for each unit of its weight.
type levels struct {
	// spent includes what significant tests hand on to the others.
	spent float64
	// promised is what a test gets when it is the only one to find something.
	promised float64
}

var verdictsByGravity = []Verdict{Skipped, Measured, Pass, Reroute, Inconclusive, Regression}

func graver(a, b Verdict) Verdict {
	return verdictsByGravity[max(slices.Index(verdictsByGravity, a), slices.Index(verdictsByGravity, b))]
}
