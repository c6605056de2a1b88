package fakeround

import (
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// HeldToBudget returns what the gate makes of one probe's rows under the budget, at a level of 0.05.
func HeldToBudget(budget suite.Budget, rows []ledger.Row) *gate.LimitResult {
	policy := suite.Suite{Budget: &budget, Gate: suite.Gate{Alpha: 0.2}}.Policy()
	probe := gate.Probe{Name: rows[0].Probe}
	for i := range rows {
		probe.Current.Samples = append(probe.Current.Samples, rows[i].Sample())
	}
	return gate.Compare([]gate.Probe{probe}, policy).BudgetTarget
}
