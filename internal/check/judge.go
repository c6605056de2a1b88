package check

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// judge sets the named probes of a round against the baseline, or against their base arm.
func (j Job) judge(round ledger.Round, names []string, accepted *baseline.File) Outcome {
	return j.judgeParts([]Part{{Round: round, Probes: names}}, accepted)
}

// judgeParts gives the parts, which come oldest first, one verdict at one alpha.
func (j Job) judgeParts(parts []Part, accepted *baseline.File) Outcome {
	j.steps = j.loadSteps(parts)
	var inputs, finished []gate.Probe
	unchecked, cutShort := map[string][]string{}, false
	for _, part := range parts {
		round := part.Round
		if _, listed := unchecked[round.Tag]; !listed && !round.Paired() && round.Incomplete == "" && len(j.Settings.Choices.Probes) == 0 {
			unchecked[round.Tag] = probesLike(round, accepted)
		}
		cutShort = cutShort || endedEarly(round)
		for _, name := range part.Probes {
			input, recorded := j.comparison(round, name, accepted)
			unchecked[round.Tag] = without(unchecked[round.Tag], recorded)
			if judgedElsewhere(parts, round.Tag, name) {
				input.Name = fmt.Sprintf("%s (%s)", name, round.Tag)
			}
			inputs, finished = append(inputs, input), append(finished, trustingFinished(round, name, input))
		}
	}
	latest := parts[len(parts)-1].Round
	outcome := j.compare(latest, inputs, accepted)
	if cutShort {
		// An unfinished round never passes, but a probe that finished is judged, and can still fail it.
		partial := j.compare(latest, finished, accepted)
		if partial.Result.Verdict == gate.Regression || slices.ContainsFunc(finished, unfinished) {
			outcome = partial
			outcome.withholdFromBaseline()
		}
	}
	outcome.Parts = parts
	j.weighEdits(&outcome)
	if slices.ContainsFunc(inputs, comparesWithItself) {
		outcome.Notes = append(outcome.Notes, "This round is part of the baseline, so it is compared with itself. Check a new one.")
	}
	if missing := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(unchecked))...)))); len(missing) > 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The baseline also has %s, which this round did not run.", safe.CodeList(missing)))
	}
	if j.holdLimits(&outcome); !cutShort {
		j.holdLoad(&outcome)
		j.holdBudget(&outcome)
	}
	return outcome
}

// probesLike returns the baseline's probes that such a round could have run: those under load, or the others.
func probesLike(round ledger.Round, accepted *baseline.File) []string {
	return slices.DeleteFunc(accepted.Probes(round.Tag), func(name string) bool {
		return slices.ContainsFunc(accepted.Rounds(round.Tag, name), gate.Round.UnderLoad) != round.UnderLoad()
	})
}

// comparison also returns the name under which the baseline holds the probe.
func (j Job) comparison(round ledger.Round, name string, accepted *baseline.File) (input gate.Probe, recorded string) {
	input = j.input(round, name)
	input.Remaining = round.Remaining[name]
	if paired, edited := round.Pairs(name); paired {
		input.Against, input.Edited = new(round.Gate(name, ledger.ArmBase)), edited
		return input, name
	}
	recorded = recordedName(accepted, round.Tag, name, input.Current)
	input.Baseline = accepted.Rounds(round.Tag, recorded)
	return input, recorded
}

func judgedElsewhere(parts []Part, tag, probe string) bool {
	return slices.ContainsFunc(parts, func(part Part) bool { return part.Round.Tag != tag && slices.Contains(part.Probes, probe) })
}

// endedEarly is false for a round that its deadline ended, which is judged on what it has.
func endedEarly(round ledger.Round) bool {
	return round.Incomplete != "" && round.Ending != ledger.AtDeadline || round.GeneratorLimited()
}

func unfinished(input gate.Probe) bool { return input.Current.Incomplete }

func trustingFinished(round ledger.Round, name string, input gate.Probe) gate.Probe {
	if round.Incomplete == "" || round.Ending == ledger.AtDeadline {
		return input
	}
	input.Current.Incomplete = !round.Finished(name)
	if input.Against != nil {
		base := *input.Against
		base.Incomplete, input.Against = input.Current.Incomplete, &base
	}
	return input
}

// unnamed matches the names that the ledger gives to rows without a probe.
var unnamed = regexp.MustCompile(`^` + ledger.DefaultProbe + `(-\w+)?$`)

// recordedName finds the baseline's name for a probe. Rows that name none get
// theirs by their place in a file, so for them the prompt decides.
func recordedName(accepted *baseline.File, tag, name string, round gate.Round) string {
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

func (j Job) compare(round ledger.Round, inputs []gate.Probe, accepted *baseline.File) Outcome {
	return Outcome{
		Result:        gate.Compare(inputs, j.options()),
		Inputs:        inputs,
		Round:         round,
		BaselineTags:  accepted.Tags(),
		FailOnReroute: j.Settings.Gate.OnReroute == suite.RerouteFail,
		Advisory:      j.Settings.Gate.Advisory,
	}
}

func without(names []string, unwanted string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == unwanted })
}
