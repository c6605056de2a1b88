package budget

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// ErrNoRequests means that nothing was left to judge, which is never a pass.
var ErrNoRequests = errors.New("no request to hold against the budget")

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
	}
	result.Slices = p.slices(requests, result.Bands)
	result.SlowSlice = slowSlice(result.Slices)
	result.Diagnosis = diagnose(result)
	return result, nil
}

// judged returns the requests, with each timeout as the slowest and over the
// target: its token never came, so leaving it out would flatter the percentile.
func (r *Requests) judged() ([]*request, error) {
	if len(r.list) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoRequests, r.whyEmpty())
	}
	slowest := millis(r.plan.Target) + 1
	for _, q := range r.list {
		if !q.timedOut {
			slowest = max(slowest, q.ttft)
		}
	}
	requests := make([]*request, len(r.list))
	for i := range r.list {
		if requests[i] = &r.list[i]; requests[i].timedOut {
			requests[i].ttft = max(requests[i].ttft, slowest)
		}
	}
	return requests, nil
}

func (r *Requests) whyEmpty() string {
	c, p := r.coverage, r.plan
	read := fmt.Sprintf("%d (spans: %d)", c.Traces, c.Spans)
	switch {
	case c.WithoutTTFT > 0 && p.TTFTSpan == "" && p.TTFTAttribute == "":
		return "traces read: " + read + ", but nothing says where they hold the client's TTFT; add --ledger, or set ttft_span or ttft_attribute under [budget]"
	case c.WithoutTTFT > 0:
		return "traces read: " + read + ", but none has the ttft_span or ttft_attribute that [budget] names; check its spelling, or add --ledger"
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

func (p *plan) attribution(requests []*request) Attribution {
	a := Attribution{Stages: []Stage{}, Overruns: []Overrun{}, Contingency: p.contingency()}
	for i := range p.Stages {
		stage := p.stage(i, requests)
		a.Stages = append(a.Stages, stage)
		if stage.OverAllowance > 0 {
			a.Overruns = append(a.Overruns, Overrun{stage.Name, stage.Owner, stage.Action, stage.Status, stage.OverAllowance, stage.Excess})
		}
	}
	anyStageOver := slices.ContainsFunc(a.Stages, func(stage Stage) bool { return stage.Status == Over })

	a.Residual = p.spread(requests, func(q *request) float64 { return q.residual })
	a.ResidualStatus = a.Residual.against(a.Contingency)
	residual := p.residualOverrun(requests, a)
	a.ContingencySpent = residual.Requests
	if residual.Excess > 0 {
		a.Overruns = append(a.Overruns, residual)
	}

	slices.SortStableFunc(a.Overruns, func(x, y Overrun) int { return cmp.Compare(y.Excess, x.Excess) })
	if at := slices.IndexFunc(a.Overruns, func(o Overrun) bool { return o.Name != suite.ResidualName || !anyStageOver }); at >= 0 {
		a.LargestOverrun = a.Overruns[at].Name
	}
	return a
}

// contingency is the suite's or, when it names none, what the stages leave of the target.
func (p *plan) contingency() float64 {
	if p.Contingency > 0 {
		return millis(p.Contingency)
	}
	left := p.Target
	for _, stage := range p.Stages {
		left -= stage.Allowance
	}
	return millis(left)
}

func (p *plan) stage(i int, requests []*request) Stage {
	set := p.Stages[i]
	stage := Stage{Name: set.Name, Kind: p.parts[i].kind, Owner: set.Owner, Action: set.Action, Allowance: millis(set.Allowance)}
	stage.Time = p.spread(requests, spentOn(i))
	stage.Status = stage.Time.against(stage.Allowance)
	for _, q := range requests {
		if excess := rounded(q.spent[i] - stage.Allowance); excess > 0 {
			stage.OverAllowance++
			stage.Excess += excess
		}
	}
	stage.Excess = rounded(stage.Excess)
	for _, sub := range p.parts[i].substages {
		stage.Substages = append(stage.Substages, Substage{p.parts[sub].name, p.spread(requests, spentOn(sub))})
	}
	return stage
}

func spentOn(part int) func(*request) float64 {
	return func(q *request) float64 { return q.spent[part] }
}

// residualOverrun credits the residual with the allowances of the stages that no
// request measured, since their time lands in it and is no one's overrun.
func (p *plan) residualOverrun(requests []*request, a Attribution) Overrun {
	room := a.Contingency
	for _, stage := range a.Stages {
		if stage.Status == Unmeasured {
			room += stage.Allowance
		}
	}
	overrun := Overrun{Name: suite.ResidualName, Status: a.ResidualStatus}
	for _, q := range requests {
		overrun.Requests += count(rounded(q.residual) > a.Contingency)
		if q.residual > room {
			overrun.Excess += q.residual - room
		}
	}
	overrun.Excess = rounded(overrun.Excess)
	return overrun
}
