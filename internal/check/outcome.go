// Package check is the job that the command line and the Action share: take a
// round, from the endpoint or from a ledger, then judge it or record it.
package check

import (
	"errors"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/serve"
)

// An Outcome is the gate's report, with where its rounds came from.
type Outcome struct {
	gate.Report
	// Round is the latest of those that were judged, and Parts are all of them with their probes.
	Round ledger.Round
	Parts []Part
	// URLs are those of the endpoints, without their secrets. A round from a ledger has none.
	URLs []string
	// Base names the version of the app that was started beside the head, if one was.
	Base string
	// BaselineTags are the vantage points that the baseline has rounds for.
	BaselineTags []string
	// Budget shares the wait out among the stages. It is nil when the suite has none.
	Budget *budget.Result
	// Past holds the rounds before these that the baseline lacks. It explains a verdict and has no part in it.
	Past history.Past
	// Notes are sentences about the check as a whole.
	Notes []string
	// Events are what happened while a live round was sent.
	Events run.Events
	// Obstacle says why there is no verdict.
	Obstacle string
	// Output holds the last lines of an app that did not build or start.
	Output []string
}

// Unable is the outcome of a check that could not measure or could not compare.
func Unable(err error) Outcome {
	if failed, ok := errors.AsType[*serve.Error](err); ok {
		return Outcome{Report: gate.Unable(), Obstacle: failed.What + ".", Output: failed.Output}
	}
	return Outcome{Report: gate.Unable(), Obstacle: err.Error()}
}

// After is what remains of the outcome when its check ended with err: the probes
// that finished beside an endpoint that stopped answering, or else only the error.
func (o Outcome) After(err error) Outcome {
	if o.Events.GaveUp == nil || o.Verdict != gate.Inconclusive || len(o.ProbesWith(gate.Inconclusive)) == len(o.Probes) {
		return Unable(err)
	}
	o.Obstacle = err.Error()
	return o
}

// Skip is the outcome of a check that was rightly not run, or that ended with an err which is no fault of the change.
func Skip(why string, err error) Outcome {
	skipped := Outcome{Report: gate.NotRun(), Obstacle: why}
	if failed, ok := errors.AsType[*serve.Error](err); ok {
		skipped.Output = failed.Output
	}
	return skipped
}

// ExitCode returns the code that the verdict calls for.
func (o Outcome) ExitCode() exit.Code {
	switch o.Verdict {
	case gate.Pass, gate.Skipped, gate.Measured:
		return exit.OK
	case gate.Regression:
		if o.Policy.Advisory {
			return exit.OK
		}
		return exit.Failed
	case gate.Reroute:
		if o.Policy.FailOnReroute {
			return exit.Rerouted
		}
		return exit.OK
	default:
		return exit.Inconclusive
	}
}

// BudgetFails reports whether the budget's target was missed by more than chance explains.
func (o Outcome) BudgetFails() bool {
	return o.BudgetTarget != nil && o.BudgetTarget.Status == gate.LimitMissed
}

// AfterRenewal has the gate judge again, now that proposing a fresh baseline for the probes that await one ended with err.
func (o Outcome) AfterRenewal(err error) Outcome {
	probes := make([]gate.Probe, len(o.Probes))
	for i, result := range o.Probes {
		probes[i] = result.Input
	}
	policy := o.Policy
	policy.Edits.Renewed, policy.Edits.NotRenewed = err == nil, err
	o.Report = gate.Compare(probes, policy)
	return o
}
