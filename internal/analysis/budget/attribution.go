package budget

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/suite"
)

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
		if excess := stats.Round(q.spent[i]-stage.Allowance, 3); excess > 0 {
			stage.OverAllowance++
			stage.Excess += excess
		}
	}
	stage.Excess = stats.Round(stage.Excess, 3)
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
		overrun.Requests += count(stats.Round(q.residual, 3) > a.Contingency)
		if q.residual > room {
			overrun.Excess += q.residual - room
		}
	}
	overrun.Excess = stats.Round(overrun.Excess, 3)
	return overrun
}
