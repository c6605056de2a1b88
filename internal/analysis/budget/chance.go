package budget

import (
	"sort"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// Chance is an exact binomial test of the requests over the target.
type Chance struct {
	// P is how often a service that just meets the target would show so many.
	P     float64 `json:"p"`
	Alpha float64 `json:"alpha"`
	// FailsAt is the fewest requests over the target that chance does not explain.
	FailsAt int `json:"fails_at"`
}

// ForCheck evaluates the rows of one check, and tests a miss against chance.
func ForCheck(budget suite.Budget, rows []ledger.Row, alpha float64) (Result, error) {
	result, err := EvaluateRows(budget, rows)
	if err != nil {
		return Result{}, err
	}
	n, allowed := result.TTFT.N, 1-budget.Percentile/100
	result.Chance = &Chance{
		P:       stats.BinomialTail(result.OverTarget, n, allowed),
		Alpha:   alpha,
		FailsAt: sort.Search(n+1, func(over int) bool { return stats.BinomialTail(over, n, allowed) < alpha }),
	}
	return result, nil
}

// Fails reports whether the result fails its command: a missed target does,
// unless this is a check and chance explains it.
func (r Result) Fails() bool {
	return r.Verdict == Missed && (r.Chance == nil || r.OverTarget >= r.Chance.FailsAt)
}
