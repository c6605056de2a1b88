package check

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// judge sets the named probes of a round against the baseline, or against their base arm.
func (j Job) judge(round ledger.Round, names []string, accepted *baseline.File) Outcome {
	inputs, paired := make([]gate.Probe, len(names)), round.Paired()
	unchecked := accepted.Probes(round.Tag)
	for i, name := range names {
		inputs[i] = j.input(round, name)
		inputs[i].Remaining = j.remaining[name]
		if paired {
			base := round.Gate(name, ledger.ArmBase)
			inputs[i].Against = &base
		} else {
			recorded := recordedName(accepted, round.Tag, name, inputs[i].Current)
			inputs[i].Baseline, unchecked = accepted.Rounds(round.Tag, recorded), without(unchecked, recorded)
		}
	}
	outcome := j.compare(round, inputs, accepted)
	if round.Incomplete != "" && !round.OutOfTime {
		// An unfinished round never passes, but a probe that finished can still fail it.
		if partial := j.compare(round, trustingFinished(round, inputs), accepted); partial.Result.Verdict == gate.Regression {
			outcome = partial
			outcome.withholdFromBaseline()
		}
	}
	if slices.ContainsFunc(inputs, comparesWithItself) {
		outcome.Notes = append(outcome.Notes, "This round is part of the baseline, so it is compared with itself. Check a new one.")
	}
	if len(unchecked) > 0 && !paired && round.Incomplete == "" && len(j.Settings.Choices.Probes) == 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The baseline also has %s, which this round did not run.", safe.CodeList(unchecked)))
	}
	if j.Settings.Budget != nil && (round.Incomplete == "" || round.OutOfTime) {
		outcome.applyBudget(j.Settings.Suite, latestAttempts(round, names))
	}
	return outcome
}

func trustingFinished(round ledger.Round, inputs []gate.Probe) []gate.Probe {
	inputs = slices.Clone(inputs)
	for i := range inputs {
		input := &inputs[i]
		input.Current.Incomplete = !round.Finished(input.Name)
		if input.Against != nil {
			base := *input.Against
			base.Incomplete, input.Against = input.Current.Incomplete, &base
		}
	}
	return inputs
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
	outcome := Outcome{
		Result:        gate.Compare(inputs, j.Settings.Gate.Options()),
		Inputs:        inputs,
		Round:         round,
		FailOnReroute: j.Settings.Gate.OnReroute == suite.RerouteFail,
	}
	if tags := accepted.Tags(); !slices.Contains(tags, round.Tag) {
		outcome.OtherTags = tags
	}
	return outcome
}

func (o *Outcome) applyBudget(file suite.Suite, rows []ledger.Row) {
	spent, err := budget.ForCheck(*file.Budget, rows, file.Gate.Alpha)
	if err != nil {
		o.Notes = append(o.Notes, "The budget was not checked: "+err.Error())
		return
	}
	if o.Budget = &spent; spent.Fails() {
		o.Result.Verdict = gate.Regression
		o.withholdFromBaseline()
	}
}

func (o *Outcome) withholdFromBaseline() {
	for i := range o.Result.Probes {
		o.Result.Probes[i].Recordable = false
	}
}

// latestAttempts returns the named probes' rows: of the confirmation where it could be measured, else of the first attempt.
func latestAttempts(round ledger.Round, names []string) []ledger.Row {
	rows, confirming := round.Rows, map[string]int{}
	for i := range rows {
		if row := &rows[i]; row.Attempt >= ledger.ConfirmationAttempt && row.OK && !row.Cold && row.Arm != ledger.ArmBase {
			confirming[row.ProbeKey()]++
		}
	}
	maps.DeleteFunc(confirming, func(name string, _ int) bool { return !round.Confirmed(name) })
	return slices.DeleteFunc(slices.Clone(rows), func(row ledger.Row) bool {
		name := row.ProbeKey()
		return !slices.Contains(names, name) || (row.Attempt >= ledger.ConfirmationAttempt) != (confirming[name] >= gate.MinRuns)
	})
}

func without(names []string, unwanted string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == unwanted })
}
