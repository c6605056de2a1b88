package check

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/limit"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// Fits reports whether a probe's baseline is for the request and the model that the probe asks for.
func (j Job) Fits(rounds []gate.Round, probe suite.Probe) bool {
	if len(rounds) == 0 {
		return false
	}
	latest := rounds[len(rounds)-1]
	return !latest.Request.Differs(run.RequestOf(probe)) && !identity.Differ(latest.Model, j.Settings.EndpointOf(probe).Model)
}

// Awaiting returns the probes that work, and lack only a baseline for what they now ask.
func (o Outcome) Awaiting() []Edit {
	return slices.DeleteFunc(slices.Clone(o.Edits), func(edit Edit) bool { return edit.Before != nil || !edit.After.sound() })
}

// Renewed notes that a fresh baseline was proposed for the Awaiting probes. A check
// that had no others compared nothing, so its verdict is Measured and never a pass.
func (o *Outcome) Renewed() {
	if len(o.Awaiting()) < len(o.Inputs) || o.Result.Verdict == gate.Regression || len(limit.With(o.Limits, limit.Unmeasured)) > 0 {
		return
	}
	for i := range o.Result.Probes {
		o.Result.Probes[i] = onlyMeasured(o.Result.Probes[i])
	}
	o.Result.Verdict = Measured
}

// NotRenewed keeps a check from passing that left the Awaiting probes without a baseline.
func (o *Outcome) NotRenewed(err error) {
	for _, edit := range o.Awaiting() {
		result := &o.Result.Probes[edit.Input]
		result.Verdict, result.Reason = gate.Inconclusive, gate.ReasonRequestChanged
		result.Cause = fmt.Sprintf("It has no baseline for what it now asks, and a fresh one could not be proposed: %s.", safe.Line(err.Error()))
	}
	o.doubt()
}

func onlyMeasured(result gate.ProbeResult) gate.ProbeResult {
	return gate.ProbeResult{Name: result.Name, Verdict: Measured, BaselineModels: []string{}, Models: result.Models, Runs: result.Runs, Metrics: map[metric.Key]gate.MetricResult{}}
}
