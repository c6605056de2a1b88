package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/analysis/limit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// objectivesPart is how much of alpha goes to the limits and the budget, where the suite has any.
const objectivesPart = 0.25

// objectives counts the tests that need no baseline.
func (j Job) objectives() int {
	count := len(j.requestLimits()) + j.loadObjectives()
	if j.Settings.Budget != nil {
		count++
	}
	return count
}

// requestLimits are those that each request is held to.
func (j Job) requestLimits() []suite.Limit {
	return slices.DeleteFunc(slices.Clone(j.Settings.Limits), suite.Limit.OnGoodput)
}

// options leave the comparison with the baseline its part of alpha.
func (j Job) options() gate.Options {
	options := j.Settings.Gate.Options()
	if j.objectives() > 0 {
		options.Alpha *= 1 - objectivesPart
	}
	return options
}

// objectiveAlpha is the part of alpha that one limit, or the budget, gets.
func (j Job) objectiveAlpha() float64 {
	return j.Settings.Gate.Alpha * objectivesPart / float64(j.objectives())
}

func (j Job) holdLimits(o *Outcome) {
	for _, objective := range j.requestLimits() {
		covered, whole := o.covered(objective)
		switch {
		case !whole:
			// The probes that finished can miss a limit, but cannot meet it for those that did not.
			if result := limit.Hold(objective, covered, j.objectiveAlpha()); result.Status == limit.Missed {
				o.AddLimit(result)
			}
			continue
		case len(covered) > 0:
		case len(j.Settings.Choices.Probes) > 0:
			continue
		case len(j.Settings.Probes) > 0 && len(objective.Probes) > 0:
			// The suite vouches for the names, so another job may well run them.
			o.Notes = append(o.Notes, fmt.Sprintf("The limit on %s was not checked, since this round did not run %s.", safe.Code(objective.Metric), safe.CodeList(objective.Probes)))
			continue
		}
		o.AddLimit(heldTo(objective, covered, j.objectiveAlpha()))
	}
}

// covered returns the finished probes that a limit holds for, and whether there can be no others.
func (o Outcome) covered(objective suite.Limit) (probes []gate.Probe, whole bool) {
	whole = !slices.ContainsFunc(o.Rounds(), endedEarly)
	for i, input := range o.Inputs {
		round, probe := o.Origin(i)
		finished := !endedEarly(round) || round.Finished(probe) && !round.GeneratorLimited()
		if finished && objective.Covers(round.FirstOf(probe).Probe) && !o.removed(i) {
			probes = append(probes, input)
		}
	}
	return probes, whole
}

func heldTo(objective suite.Limit, covered []gate.Probe, alpha float64) limit.Result {
	result := limit.Hold(objective, covered, alpha)
	if len(covered) == 0 {
		result.Probes = append(result.Probes, objective.Probes...)
	}
	return result
}

// AddLimit lets a limit's result bear on the verdict.
func (o *Outcome) AddLimit(result limit.Result) {
	o.Limits = append(o.Limits, result)
	switch result.Status {
	case limit.Missed:
		o.fail()
	case limit.Unmeasured:
		o.doubt()
	}
}

func (j Job) holdBudget(o *Outcome) {
	if j.Settings.Budget == nil {
		return
	}
	var rows []ledger.Row
	for _, part := range o.Parts {
		rows = append(rows, latestAttempts(part.Round, part.Probes)...)
	}
	rows = slices.DeleteFunc(rows, func(row ledger.Row) bool { return row.Edit == suite.Removed })
	spent, err := budget.ForCheck(*j.Settings.Budget, rows, j.objectiveAlpha())
	if err != nil {
		o.Notes = append(o.Notes, "The budget was not checked: "+err.Error()+".")
		if errors.Is(err, budget.ErrMostFailed) {
			o.Obstacle = "the budget could not be checked, since most requests failed."
			o.doubt()
		}
		return
	}
	if o.Budget = &spent; spent.Fails() {
		o.fail()
	}
}

func (o *Outcome) fail() {
	o.Result.Verdict = gate.Regression
	o.withholdFromBaseline()
}

// doubt keeps a check from passing.
func (o *Outcome) doubt() {
	if o.Result.Verdict != gate.Regression {
		o.Result.Verdict = gate.Inconclusive
	}
	o.withholdFromBaseline()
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
