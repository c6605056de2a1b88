package check

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/ledger"
)

// explainBudget shares out among the budget's stages the requests that the gate held to its target.
func (j Job) explainBudget(o *Outcome) {
	held := o.BudgetTarget
	if j.Settings.Budget == nil || held == nil && !o.Cause.IsZero() {
		return
	}
	var rows []ledger.Row
	for _, probe := range o.Probes {
		if held != nil && !slices.Contains(held.Probes, probe.Name) {
			continue
		}
		second := held != nil && slices.Contains(held.SecondCounted, probe.Name)
		rows = append(rows, o.RoundOf(probe).AttemptOf(probe.Input.Key, second)...)
	}
	spent, err := budget.ForCheck(*j.Settings.Budget, rows, held)
	if err != nil {
		o.Notes = append(o.Notes, "The budget was not checked: "+err.Error()+".")
		return
	}
	o.Budget = &spent
}
