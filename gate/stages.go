package gate

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Stage is a duration that the server reported. It is Compared where the reference has it too.
type Stage struct {
	finding.Stage
	Compared bool
	Owner    string
}

// MarshalJSON gives a stage the keys of a metric. Its baseline is null where it is not Compared.
func (s Stage) MarshalJSON() ([]byte, error) {
	written := struct {
		Name     string   `json:"name"`
		Owner    string   `json:"owner,omitempty"`
		Baseline *float64 `json:"baseline"`
		Current  float64  `json:"current"`
	}{Name: s.Name, Owner: s.Owner, Current: s.Now}
	if s.Compared {
		written.Baseline = &s.Before
	}
	return json.Marshal(written)
}

// A NamedStage is a part of the wait with someone to answer for it.
type NamedStage struct {
	Name, Owner, Action string
	// Within names the stage that this one is a part of, if any.
	Within string
	// OnPath marks a stage that lies between the client and the server.
	OnPath bool
}

// NamedStage returns the stage of that name, in any spelling. It is zero if there is none.
func (p Policy) NamedStage(name string) NamedStage {
	for _, stage := range p.Stages {
		if metric.FoldStage(stage.Name) == metric.FoldStage(name) {
			return stage
		}
	}
	return NamedStage{}
}

// grownStage returns the stage that explains a wait which grew by so much, or nil. Those that the suite names come first.
// Any other must fit in the wait, which a total of the whole request does not.
func (t trial) grownStage(a *attempt, wait, by float64) (Where, finding.Finding) {
	explaining := slices.DeleteFunc(t.allStages(a == t.second), func(stage Stage) bool {
		return !stage.Compared || by <= 0 || !Explains(stage.Now-stage.Before, by)
	})
	for _, stage := range explaining {
		if named := t.policy.NamedStage(stage.Name); named.Name != "" && named.Within == "" {
			grown := finding.StageGrew{Stage: stage.Stage, Owner: named.Owner, Action: named.Action}
			if named.OnPath {
				return OnPath, grown
			}
			return InServer, grown
		}
	}
	if slices.ContainsFunc(explaining, func(stage Stage) bool { return slices.Contains(WaitStages, stage.Name) }) {
		return "", nil // An engine's own stages are told together, beside the control.
	}
	for _, stage := range explaining {
		if stage.Now <= wait && !slices.Contains(streamStages, stage.Name) {
			return InServer, finding.StageGrew{Stage: stage.Stage, Owner: stage.Owner}
		}
	}
	return "", nil
}

// allStages returns the server's own timings in the first or second attempt, the one that grew most first.
func (t trial) allStages(second bool) []Stage {
	var stages []Stage
	current := t.Current.attempt(second).Stages
	for _, name := range slices.Sorted(maps.Keys(current)) {
		stage := Stage{Stage: finding.Stage{Name: name, Change: finding.Change{Now: current[name]}}}
		stage.Owner = t.policy.NamedStage(name).Owner
		var medians []float64
		for _, round := range t.referenceRounds(second) {
			if ms, reported := round.Stages[name]; reported {
				medians = append(medians, ms)
			}
		}
		if len(medians) > 0 {
			stage.Before, stage.Compared = stats.Median(medians), true
		}
		stages = append(stages, stage)
	}
	slices.SortStableFunc(stages, func(a, b Stage) int { return cmp.Compare(b.Now-b.Before, a.Now-a.Before) })
	return stages
}
