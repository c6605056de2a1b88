package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// The stages that inference servers report, by the phase that they lie in.
var (
	waitStages   = []string{"queue", "load", "prefill"}
	streamStages = []string{"generation"}
)

// locate says on which side of the server's door the time was lost, where that shows.
func (t trial) locate(result *ProbeResult, a *attempt) {
	var evidence finding.Finding
	switch result.Reason {
	case ReasonBuffering:
		result.Where = OnPath
	case ReasonWait, ReasonLonger, ReasonTail:
		result.Where, evidence = t.locateWait(a, result.Metrics)
	case ReasonGeneration, ReasonStall:
		lost := a.now.gen - a.before.gen
		if stages := t.stages(a, streamStages); stages != nil && lost > 0 {
			result.Where, evidence = sideOf(stages, lost), finding.ServerTimes{Stages: stages, Explain: sideOf(stages, lost) == InServer}
		}
	}
	if evidence != nil {
		result.Evidence = evidence.String()
	}
}

func (t trial) locateWait(a *attempt, metrics map[metric.Key]MetricResult) (Where, finding.Finding) {
	wait, net := a.found[metric.TTFT], metrics[metric.NetTTFT]
	lost := wait.current - wait.baseline
	// The control and the server's timings are medians, which say nothing of a slow few.
	rose := metrics[metric.TTFT].Status == Regressed || metrics[metric.PathTax].Status == Regressed || metrics[metric.TTFTTail].Status == Regressed && grew(wait.baseline, wait.current)
	switch {
	case rose:
	case net.Status == Regressed:
		lost = max(lost, net.Current-net.Baseline)
	default:
		return "", nil
	}
	var control *finding.Change
	if a.path != nil {
		control = &finding.Change{Before: a.path.before, Now: a.path.now.Value}
		// Where only the test that allows for the path failed, the path is not what failed it.
		if rose && grew(control.Before, control.Now) && max(1, a.path.trips)*(control.Now-control.Before) >= GoodPart*lost {
			return OnPath, finding.Control{Change: *control, Explains: true}
		}
	}
	if stages := t.stages(a, waitStages); stages != nil {
		side := sideOf(stages, lost)
		return side, finding.ServerTimes{Stages: stages, Explain: side == InServer}
	}
	if control != nil {
		return InServer, finding.Control{Change: *control}
	}
	return "", nil
}

// sideOf takes a loss for the server's if its own timings hold a good part of it.
func sideOf(stages []finding.Stage, lost float64) Where {
	grown := 0.0
	for _, stage := range stages {
		grown += stage.Now - stage.Before
	}
	if grown >= GoodPart*lost {
		return InServer
	}
	return OnPath
}

// stages returns those of the named ones that the server reported on both sides.
func (t trial) stages(a *attempt, names []string) []finding.Stage {
	current := t.Current.Stages
	if a == t.second && t.Current.ConfirmationStages != nil {
		current = t.Current.ConfirmationStages
	}
	var stages []finding.Stage
	for _, name := range names {
		var before []float64
		for _, round := range t.rounds {
			if ms, reported := round.Stages[name]; reported {
				before = append(before, ms)
			}
		}
		if now, reported := current[name]; reported && len(before) > 0 {
			stages = append(stages, finding.Stage{Name: name, Change: finding.Change{Before: stats.Median(before), Now: now}})
		}
	}
	return stages
}
