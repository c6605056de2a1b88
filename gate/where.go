package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// streamStages are the stages that inference servers report of the time after the first token.
var streamStages = []string{"generation"}

// locate says on which side of the server's door the time was lost, where that shows.
func (t trial) locate(a *attempt, reason Reason, metrics map[metric.Key]MetricResult) (Where, finding.Finding) {
	switch reason {
	case ReasonBuffering:
		return OnPath, nil
	case ReasonWait, ReasonLonger, ReasonCache, ReasonTail:
		return t.locateWait(a, metrics)
	case ReasonGeneration, ReasonStall:
		lost := a.now.gen - a.before.gen
		if stages := t.stages(a, streamStages); stages != nil && lost > 0 {
			return sideByStages(stages, lost)
		}
	}
	return "", nil
}

func (t trial) locateWait(a *attempt, metrics map[metric.Key]MetricResult) (Where, finding.Finding) {
	wait, net := a.found[metric.TTFT], metrics[metric.NetTTFT]
	// The control and the server's timings are medians, which say nothing of a slow few.
	tailRose := metrics[metric.TTFTTail].Status == Regressed && grew(wait.baseline, wait.current)
	rose := metrics[metric.TTFT].Status == Regressed || metrics[metric.PathTax].Status == Regressed || tailRose
	if !rose && net.Status != Regressed {
		return "", nil
	}
	change := WaitChange{By: wait.current - wait.baseline, Net: !rose, Stages: t.stages(a, WaitStages), UnderLoad: t.Current.UnderLoad()}
	if change.Net {
		change.By = max(change.By, net.Current-net.Baseline)
	}
	if where, grown := t.grownStage(a, wait.change().Now, change.By); grown != nil {
		return where, grown
	}
	if a.path != nil {
		change.Control, change.Trips = finding.Change{Before: a.path.before, Now: a.path.now.Value}, a.path.trips
	}
	return change.Side()
}

// stages returns those of the named ones that the server reported on both sides.
func (t trial) stages(a *attempt, names []string) []finding.Stage {
	var stages []finding.Stage
	for _, name := range names {
		for _, stage := range t.allStages(a == t.second) {
			if stage.Name == name && stage.Compared {
				stages = append(stages, stage.Stage)
			}
		}
	}
	return stages
}
