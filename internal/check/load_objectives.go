package check

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/limit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A loadStep is those of a check's inputs that were offered together.
type loadStep struct {
	targets ledger.LoadTargets
	// inputs are places in Outcome.Inputs, and probes their names in the suite.
	inputs []int
	probes []string
	// untimed marks the file of another benchmark that does not say when its requests left, and so has no goodput.
	untimed bool
}

// loadSteps finds the load tests among the parts.
func (j Job) loadSteps(parts []Part) []*loadStep {
	var steps []*loadStep
	input := -1
	for _, part := range parts {
		byNumber := map[int]*loadStep{}
		for _, name := range part.Probes {
			row := part.Round.FirstOf(name)
			if input++; row == nil || row.Load == nil {
				continue
			}
			step := byNumber[row.Load.Step]
			if step == nil {
				step = &loadStep{targets: j.targetsOver(row.Load.LoadTargets), untimed: !row.Load.Stated() && !hasStarts(part.Round, name)}
				byNumber[row.Load.Step], steps = step, append(steps, step)
			}
			step.inputs, step.probes = append(step.inputs, input), append(step.probes, row.Probe)
		}
	}
	return steps
}

func hasStarts(round ledger.Round, probe string) bool {
	for row := range round.RowsOf(probe) {
		if row.Load.Due > 0 {
			return true
		}
	}
	return false
}

// goodputLimits are the suite's for a step. One that counts probes which were not sent does not apply.
func (j Job) goodputLimits(step *loadStep) []suite.Limit {
	return slices.DeleteFunc(slices.Clone(j.Settings.Limits), func(objective suite.Limit) bool {
		unsent := slices.ContainsFunc(objective.Probes, func(name string) bool { return !slices.Contains(step.probes, name) })
		narrowed := len(objective.Probes) == 0 && len(j.Settings.Choices.Probes) > 0
		return !objective.OnGoodput() || unsent || narrowed
	})
}

// loadObjectives counts the targets and the goodput limits, each of which gets a part of alpha.
func (j Job) loadObjectives() (count int) {
	for _, step := range j.steps {
		count += len(j.goodputLimits(step))
		for _, target := range []float64{step.targets.TTFT, step.targets.Gap} {
			if target > 0 {
				count++
			}
		}
	}
	return count
}

func (j Job) holdLoad(o *Outcome) {
	for _, step := range j.steps {
		whole := step.test(o, suite.Limit{})
		if !step.untimed {
			o.Goodput = append(o.Goodput, whole.Goodput())
		}
		for _, held := range whole.HoldTargets(j.objectiveAlpha()) {
			o.AddLimit(held)
		}
		for _, objective := range j.goodputLimits(step) {
			held := step.test(o, objective).HoldGoodput(objective.Min, j.objectiveAlpha())
			if step.untimed {
				held = limit.Result{Metric: held.Metric, Probes: held.Probes, Min: held.Min, Status: limit.Unmeasured, P: 1}
			}
			o.AddLimit(held)
		}
	}
}

// test returns the probes that a limit covers.
func (s *loadStep) test(o *Outcome, covering suite.Limit) limit.LoadTest {
	test := limit.LoadTest{Targets: s.targets}
	for i, input := range s.inputs {
		if covering.Covers(s.probes[i]) {
			test.Probes = append(test.Probes, o.Inputs[input])
		}
	}
	return test
}

// targetsOver lays the suite's [load] over the targets that a test was run with.
func (j Job) targetsOver(own ledger.LoadTargets) ledger.LoadTargets {
	if j.Settings.Load == nil {
		return own
	}
	chosen := loadtest.Targets(j.Settings.LoadSettings())
	if chosen.TTFT+chosen.Gap == 0 {
		return own
	}
	chosen.TTFT, chosen.Gap = cmp.Or(chosen.TTFT, own.TTFT), cmp.Or(chosen.Gap, own.Gap)
	return chosen
}
