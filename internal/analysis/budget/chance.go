package budget

import (
	"cmp"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// Chance is the gate's test of the requests over the target.
type Chance struct {
	// P is how often a service that just meets the target would show so many.
	P     float64 `json:"p"`
	Alpha float64 `json:"alpha"`
	// FailsAt is the fewest requests over the target that chance does not explain.
	FailsAt int `json:"fails_at"`

	missed bool
}

// ForCheck evaluates the rows that the gate held to the budget's target. held is nil where there were none.
func ForCheck(budget suite.Budget, rows []ledger.Row, held *gate.LimitResult) (Result, error) {
	result, err := EvaluateRows(budget, rows)
	if err != nil || held == nil {
		return Result{}, cmp.Or(err, ErrNoRequests)
	}
	result.Chance = &Chance{P: held.P, Alpha: held.Level, FailsAt: held.FailsAt, missed: held.Status == gate.LimitMissed}
	return result, nil
}

// Fails reports whether the result fails its command. In a check the gate decides that.
func (r Result) Fails() bool {
	if r.Chance != nil {
		return r.Chance.missed
	}
	return r.Verdict == Missed
}
