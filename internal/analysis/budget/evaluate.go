package budget

import (
	"errors"
	"fmt"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// ErrNoRequests means that nothing was left to judge, which is never a pass.
var ErrNoRequests = errors.New("no request to hold against the budget")

// ErrMostFailed stands in for a pass where the requests that were answered are the exception.
var ErrMostFailed = errors.New("most requests failed")

func mostFailed(failed, answered int) error {
	if failed <= answered {
		return nil
	}
	return fmt.Errorf("%w (%d of %d), so the rest do not show that the target is met; mend the failures first",
		ErrMostFailed, failed, failed+answered)
}

// EvaluateRows holds rows against a budget by their own stage times, without traces.
func EvaluateRows(budget suite.Budget, rows []ledger.Row) (Result, error) {
	requests := NewRequests(budget, nil)
	for _, row := range rows {
		requests.AddRow(row)
	}
	return requests.Evaluate()
}

// Evaluate holds the requests against the budget.
func (r *Requests) Evaluate() (Result, error) {
	requests, err := r.judged()
	if err != nil {
		return Result{}, err
	}
	p := r.plan
	result := Result{
		V: jsonVersion, Verdict: Pass, Target: millis(p.Target), Percentile: p.Percentile,
		TTFT:        p.spread(requests, ttftOf),
		OverTarget:  p.overTarget(requests),
		Timeouts:    timeouts(requests),
		Attribution: p.attribution(requests),
		Bands:       p.bands(requests),
		Evidence:    p.evidence(requests),
		Coverage:    r.coverage,
		Unclaimed:   p.commonUnclaimed(),
	}
	result.N = len(requests) - result.Timeouts
	if result.TTFT.against(result.Target) == Over {
		result.Verdict = Missed
	} else if err := mostFailed(r.coverage.Failed, len(requests)); err != nil {
		return Result{}, err
	}
	result.Slices = p.slices(requests, result.Bands)
	result.SlowSlice = slowSlice(result.Slices)
	result.Diagnosis = diagnose(result)
	return result, nil
}

// judged returns the requests, with each timeout as the slowest and over the target.
func (r *Requests) judged() ([]*request, error) {
	if len(r.list) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoRequests, r.whyEmpty())
	}
	waits := make([]float64, 0, len(r.list))
	for _, q := range r.list {
		if !q.timedOut {
			waits = append(waits, q.ttft)
		}
	}
	rank := metric.RankTimeouts(waits, millis(r.plan.Target))
	requests := make([]*request, len(r.list))
	for i := range r.list {
		requests[i] = &r.list[i]
		if requests[i].timedOut {
			requests[i].ttft = rank(requests[i].ttft)
		}
	}
	return requests, nil
}

func (r *Requests) whyEmpty() string {
	c, p := r.coverage, r.plan
	read := fmt.Sprintf("%d (spans: %d)", c.Traces, c.Spans)
	switch {
	case c.WithoutTTFT > 0 && p.TTFTSpan == "" && p.TTFTAttribute == "":
		return "traces read: " + read +
			", but nothing says where they hold the client's TTFT; add --ledger, or set ttft_span or ttft_attribute under [budget]"
	case c.WithoutTTFT > 0:
		return "traces read: " + read +
			", but none has the ttft_span or ttft_attribute that [budget] names; check its spelling, or add --ledger"
	case c.Cold+c.Failed+c.OutOfScope == 0:
		return "there are no rows; `tokenlag probe --out FILE` writes some"
	case c.Cold+c.Failed == 0:
		return "no row is of a probe that [budget]'s probes names"
	default:
		return fmt.Sprintf("every row is a cold run (%d) or a failed request (%d)", c.Cold, c.Failed)
	}
}

func ttftOf(q *request) float64 { return q.ttft }

func (p *plan) overTarget(requests []*request) (over int) {
	for _, q := range requests {
		over += count(q.ttft > millis(p.Target))
	}
	return over
}

func timeouts(requests []*request) (n int) {
	for _, q := range requests {
		n += count(q.timedOut)
	}
	return n
}
