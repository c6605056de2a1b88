package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// judgeParts gives the parts, which come oldest first, one verdict at one alpha.
func (j Job) judgeParts(parts []Part, accepted *baseline.File) Outcome {
	return j.outcomeOf(gate.Compare(j.toJudge(parts, accepted), j.policy()), parts, accepted)
}

func (j Job) policy() gate.Policy {
	policy := j.Settings.Policy()
	policy.Edits = j.Edits
	policy.Edits.Uncompared = cmp.Or(j.Edits.Uncompared, j.Settings.Uncompared())
	return policy
}

// toJudge gives each probe of the parts its baseline, unless it has a base arm.
func (j Job) toJudge(parts []Part, accepted *baseline.File) []gate.Probe {
	var probes []gate.Probe
	for _, part := range parts {
		for _, key := range part.Probes {
			probe := part.Round.Probe(key)
			loadtest.AddCapacity(&probe.Current, part.Round, j.Settings.Policy().LoadTargets)
			if probe.Against == nil {
				probe.Baseline = accepted.Rounds(probe.Tag, recordedName(accepted, probe))
			}
			probe.Name = nameAmong(parts, part.Round, key)
			probes = append(probes, probe)
		}
	}
	return probes
}

// outcomeOf adds to the gate's report where its rounds came from.
func (j Job) outcomeOf(report gate.Report, parts []Part, accepted *baseline.File) Outcome {
	outcome := Outcome{Report: report, Round: parts[len(parts)-1].Round, Parts: parts, BaselineTags: accepted.Tags()}
	var probes []gate.Probe
	for _, result := range report.Probes {
		probes = append(probes, result.Input)
	}
	if slices.ContainsFunc(probes, comparesWithItself) {
		outcome.Notes = append(outcome.Notes, "This round is part of the baseline, so it is compared with itself. Check a new one.")
	}
	if missing := notRun(parts, probes, accepted); len(missing) > 0 && !outcome.Policy.Narrowed {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The baseline also has %s, which this round did not run.", safe.CodeList(missing)))
	}
	j.explainBudget(&outcome)
	return outcome
}

// notRun returns the baseline's probes that the whole rounds among the parts could have run, and did not.
func notRun(parts []Part, judged []gate.Probe, accepted *baseline.File) []string {
	var missing []string
	for _, part := range parts {
		round := part.Round
		if round.Paired() || round.Incomplete != "" {
			continue
		}
		for _, name := range probesLike(round, accepted) {
			if !slices.ContainsFunc(judged, func(p gate.Probe) bool { return p.Tag == round.Tag && recordedName(accepted, p) == name }) {
				missing = append(missing, name)
			}
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// probesLike returns the baseline's probes that such a round could have run: those of a sweep, those under a fixed load, or the others.
func probesLike(round ledger.Round, accepted *baseline.File) []string {
	return slices.DeleteFunc(accepted.Probes(round.Tag), func(name string) bool {
		rounds := accepted.Rounds(round.Tag, name)
		return slices.ContainsFunc(rounds, gate.Round.UnderLoad) != round.UnderLoad() ||
			slices.ContainsFunc(rounds, gate.Round.IsSweep) != round.IsSweep()
	})
}

// unnamed matches the names that the ledger gives to rows without a probe.
var unnamed = regexp.MustCompile(`^` + ledger.DefaultProbe + `(-\w+)?$`)

// recordedName finds the baseline's name for a probe. Rows that name none get
// theirs by their place in a file, so for them the prompt decides.
func recordedName(accepted *baseline.File, probe gate.Probe) string {
	tag, name, round := probe.Tag, probe.Key, probe.Current
	if !unnamed.MatchString(name) || round.Request.PromptSHA == "" {
		return name
	}
	for _, candidate := range append([]string{name}, accepted.Probes(tag)...) {
		rounds := accepted.Rounds(tag, candidate)
		if unnamed.MatchString(candidate) && len(rounds) > 0 && rounds[0].Request == round.Request {
			return candidate
		}
	}
	return name
}

func comparesWithItself(probe gate.Probe) bool {
	return slices.ContainsFunc(probe.Baseline, func(r gate.Round) bool { return r.ID == probe.Current.ID })
}

// Fits reports whether a probe's baseline is for the request and the model that the probe asks for.
func (j Job) Fits(rounds []gate.Round, probe suite.Probe) bool {
	if len(rounds) == 0 {
		return false
	}
	latest := rounds[len(rounds)-1]
	return !latest.Request.Differs(run.RequestOf(probe)) && !identity.Differ(latest.Model, j.Settings.EndpointOf(probe).Model)
}
