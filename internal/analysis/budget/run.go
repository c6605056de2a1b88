package budget

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/budget/engine"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// Evaluate holds the source's requests against the budget, beside the engine's
// metrics: none, one reading, or two of which the earlier comes first.
func (s Source) Evaluate(ctx context.Context, budget suite.Budget, metrics []string, warn func(string)) (Result, error) {
	if len(metrics) > 2 {
		return Result{}, errors.New("--metrics takes two readings at most: before and after")
	}
	summary, err := engine.Read(ctx, metrics, budget.Percentile)
	if err != nil {
		return Result{}, err
	}
	requests, err := s.Read(budget, warn)
	if err != nil {
		return Result{}, err
	}
	result, err := requests.Evaluate()
	result.Engine = summary
	return result, err
}

// Alert applies a rule to the source's requests since a time. What the rule leaves at 0 is the budget's.
func (s Source) Alert(budget suite.Budget, rule suite.Alert, since time.Time, warn func(string)) (Alert, error) {
	budget.Alert = suite.Alert{
		Window:      cmp.Or(rule.Window, budget.Alert.Window),
		Windows:     cmp.Or(rule.Windows, budget.Alert.Windows),
		MinRequests: cmp.Or(rule.MinRequests, budget.Alert.MinRequests),
	}
	requests, err := s.Read(budget, warn)
	if err != nil {
		return Alert{}, err
	}
	return requests.Alert(since)
}

// around is called before a round, and what it returns after it. onHead fills in the {{port}} of a served app.
type around = func(ctx context.Context, onHead func(string) string) (after func(), err error)

// EvaluateLive holds the round that send measures against the budget. It reads
// the engine's metrics, if their URL is given, before the round and after it.
func EvaluateLive(ctx context.Context, send func(context.Context, around) (ledger.Round, error),
	budget suite.Budget, metrics []string, warn func(string)) (Result, error) {
	if len(metrics) > 1 || len(metrics) == 1 && !engine.IsURL(metrics[0]) {
		return Result{}, errors.New("for a fresh round --metrics takes one URL, such as http://localhost:8000/metrics; " +
			"saved readings go with --ledger or --traces")
	}
	var summary *engine.Summary
	var unread error
	round, err := send(ctx, func(ctx context.Context, onHead func(string) string) (func(), error) {
		var sources []string
		for _, source := range metrics {
			sources = append(sources, onHead(source))
		}
		finish, err := engine.Watch(ctx, sources, budget.Percentile)
		return func() { summary, unread = finish() }, err
	})
	if err != nil {
		return Result{}, err
	}
	result, err := EvaluateRows(budget, round.Rows)
	if err != nil {
		return result, err
	}
	// The round is paid for, so its result is shown whatever became of the metrics.
	result.Engine = summary
	if unread != nil {
		warn("the engine's metrics are left out: " + unread.Error())
	}
	return result, nil
}
