package budget

import (
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/budget/trace"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Splitter gives rows the times of the stages that a suite names, so that the gate, the ledger and the baseline have them.
// A span's own name is never kept, since it may hold what a user typed.
type Splitter struct {
	plans []*plan
	// limited are the folded names of the stages that have a limit.
	limited []string
}

// NewSplitter takes the stages of the budget, and those that only a limit names.
func NewSplitter(file suite.Suite) Splitter {
	var s Splitter
	budget := suite.DefaultBudget()
	if file.Budget != nil {
		budget = *file.Budget
	}
	if len(budget.Stages) > 0 {
		s.plans = append(s.plans, newPlan(budget))
	}
	for _, limit := range file.Limits {
		name, isStage := metric.Key(limit.Metric).Stage()
		if !isStage {
			continue
		}
		s.limited = append(s.limited, metric.FoldStage(name))
		// Each has a plan of its own, or it would take its time out of a stage that it lies in.
		if !s.names(name) {
			budget.Stages = []suite.Stage{{Name: name}}
			s.plans = append(s.plans, newPlan(budget))
		}
	}
	return s
}

func (s Splitter) names(stage string) bool {
	return slices.ContainsFunc(s.plans, func(p *plan) bool {
		return slices.ContainsFunc(p.parts, func(part part) bool { return part.foldedName == metric.FoldStage(stage) })
	})
}

// IsEmpty reports whether the suite names no stage.
func (s Splitter) IsEmpty() bool { return len(s.plans) == 0 }

// Split adds the stages to the answered rows of a round.
func (s Splitter) Split(rows []ledger.Row, traces *trace.Set) {
	type series struct {
		probe string
		arm   ledger.Arm
	}
	seen := map[series]map[string]bool{}
	for i := range rows {
		row := &rows[i]
		s.splitRow(row, traces.Find(row.TraceID))
		own := series{row.Probe, row.Arm}
		if seen[own] == nil {
			seen[own] = map[string]bool{}
		}
		for name := range row.Stages {
			seen[own][name] = slices.Contains(s.limited, metric.FoldStage(name))
		}
	}
	// A limit must tell a request that skipped its stage, as after a cache hit, from one whose trace was lost.
	for _, row := range rows {
		if !row.OK || traces.Find(row.TraceID) == nil {
			continue
		}
		for name, limited := range seen[series{row.Probe, row.Arm}] {
			if _, timed := row.Stages[name]; limited && !timed {
				row.Stages[name] = 0
			}
		}
	}
}

// splitRow takes a row's stages from its trace, which may be nil, or else from the durations that the server reported.
func (s Splitter) splitRow(row *ledger.Row, t *trace.Trace) {
	if s.IsEmpty() || !row.OK || t == nil && len(row.Stages) == 0 {
		return
	}
	stages := map[string]float64{}
	maps.Copy(stages, row.Stages)
	for _, p := range s.plans {
		traced := unmeasured(len(p.parts))
		if t != nil {
			newTimeline(p, t, row.TTFT.Value).attribute(traced)
		}
		reported := p.reportedTimes(row.Stages)
		for i, part := range p.parts {
			ms := traced[i]
			if !known(ms) {
				ms = reported[i]
			}
			if known(ms) {
				maps.DeleteFunc(stages, func(name string, _ float64) bool { return p.fold(name) == part.foldedName })
				stages[part.name] = stats.Round(ms, 3)
			}
		}
	}
	row.Stages = stages
}
