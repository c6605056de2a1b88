package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// Objectives are what a round has to meet whatever the baseline is.
type Objectives struct {
	Limits []Limit
	// Budget is the target of the suite's budget. It is held as any limit is.
	Budget *Limit
	// LoadTargets, where they set any, are laid over those that a load test was run with.
	LoadTargets LoadTargets
	// Narrowed marks a check of only some of the probes. A limit on the others does not apply.
	Narrowed bool
	// NamesChecked says that the suite has every probe that a limit names, so that another job may well run it.
	NamesChecked bool
}

// count is the number of tests among which the objectives' part of alpha is shared.
func (o Objectives) count(tests []loadTest) int {
	count := len(o.requestLimits())
	if o.Budget != nil {
		count++
	}
	for _, test := range tests {
		count += len(o.loadLimits(test))
		if test.isSweep() {
			count++
		} else {
			count += len(test.targetLimits())
		}
	}
	return count
}

// requestLimits are those that each request is held to.
func (o Objectives) requestLimits() []Limit {
	return slices.DeleteFunc(slices.Clone(o.Limits), func(limit Limit) bool { return metric.Of(limit.Metric).OfLoad })
}

// loadLimits are those on the goodput of a load test, or on the capacity of a sweep.
// One that counts probes which were not sent does not apply.
func (o Objectives) loadLimits(test loadTest) []Limit {
	figure := metric.Goodput
	if test.isSweep() {
		figure = metric.Capacity
	}
	return slices.DeleteFunc(slices.Clone(o.Limits), func(limit Limit) bool {
		unsent := len(limit.covered(test.probes)) < len(limit.Probes) || len(limit.Probes) == 0 && o.Narrowed
		return limit.Metric != figure || unsent
	})
}

func (r *Report) holdObjectives(probes []Probe, alpha float64) {
	whole := !slices.ContainsFunc(probes, Probe.endedEarly)
	held := slices.DeleteFunc(slices.Clone(probes), func(p Probe) bool {
		return p.has(Removed) || p.Current.Ending == GeneratorLimited || p.Current.Ending == CutShort && p.Current.Short
	})
	for _, limit := range r.Policy.requestLimits() {
		switch result, covers := r.Policy.hold(limit, held, alpha); {
		case !whole && result.Status != LimitMissed:
			// The probes that finished can miss a limit, but cannot meet it for those that did not.
		case !covers && r.Policy.Narrowed:
		case !covers && r.Policy.NamesChecked && len(limit.Probes) > 0:
			r.Findings = append(r.Findings, finding.Of(finding.LimitNotChecked{Metric: limit.Metric, Probes: limit.Probes}))
		default:
			r.Limits = append(r.Limits, result)
		}
	}
	if budget := r.Policy.Budget; budget != nil {
		if result, covers := r.Policy.hold(*budget, held, alpha); covers && (whole || result.Status == LimitMissed) {
			r.BudgetTarget = &result
		}
	}
	if whole {
		for _, test := range loadTests(probes, r.Policy) {
			r.holdLoad(test, alpha)
		}
	}
}

func (r *Report) holdLoad(test loadTest, alpha float64) {
	if test.isSweep() {
		r.holdSweep(test, alpha)
		return
	}
	if !test.Untimed {
		r.Goodput = append(r.Goodput, test.goodput())
	}
	for _, target := range test.targetLimits() {
		// Answers of one chunk have no gap to miss.
		if result := r.Policy.holdTogether(target, test.probes, alpha); result.N+result.Failed > 0 {
			result.LoadTarget = true
			r.Limits = append(r.Limits, result)
		}
	}
	for _, limit := range r.Policy.loadLimits(test) {
		r.Limits = append(r.Limits, test.holdGoodput(limit, alpha))
	}
}

// exceedsAnObjective reports whether a request of the probe is over one. Side by side, where
// far more runs are on offer, that counts only while the objective's figure is over it too.
// A request may well be over a limit on a stage whose time has yet to arrive.
func (r Report) exceedsAnObjective(probe ProbeResult) bool {
	return slices.ContainsFunc(r.objectives(), func(held LimitResult) bool {
		if held.lacksTimes() && slices.Contains(held.Probes, probe.Name) {
			return true
		}
		if !slices.Contains(held.exceeding, probe.Name) {
			return false
		}
		return probe.Input.Against == nil || held.Status != LimitWithin && !held.countIsMissed(probe.Input.MostRuns)
	})
}

// countIsMissed reports whether a limit on a count is missed even if each of so many looks at it has only its share of the level.
// A time is different: the first runs may have met a slow spell.
func (r LimitResult) countIsMissed(looks int) bool {
	isCount := slices.ContainsFunc(metric.Counts, func(m metric.Metric) bool { return m.Key == r.Metric })
	return isCount && r.Status == LimitMissed && r.P*float64(looks) < r.Level
}
