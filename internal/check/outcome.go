// Package check is the job that the command line and the Action share: take a
// round, from the endpoint or from a ledger, then judge it or record it.
package check

import (
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/analysis/limit"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/run"
)

// Skipped is the verdict of a check that was not run, for want of a key.
const Skipped gate.Verdict = "skipped"

// An Outcome is all that a check found.
type Outcome struct {
	// Result is the gate's. Its Verdict also allows for the limits and the budget.
	Result gate.Result
	// Inputs are what the gate was given, in the order of Result.Probes.
	Inputs []gate.Probe
	// Round is the latest of those that were judged, and Parts are all of them with their probes.
	Round ledger.Round
	Parts []Part
	// Endpoint is the URL without its secrets. It is empty for a round from a ledger.
	Endpoint string
	// BaselineTags are the vantage points that the baseline has rounds for.
	BaselineTags []string
	// Budget is nil when the suite has none.
	Budget *budget.Result
	Limits []limit.Result
	// Goodput has an entry for each load test that was judged.
	Goodput []limit.Goodput
	// Past holds the rounds before these that the baseline lacks. It explains a verdict and has no part in it.
	Past history.Past
	// Edits describe the probes whose request was edited.
	Edits []Edit
	// Notes are sentences about the check as a whole.
	Notes []string
	// Events are what happened while a live round was sent.
	Events run.Events
	// Stopped says why the round gave up on an endpoint.
	Stopped string
	// Obstacle says why there is no verdict.
	Obstacle      string
	FailOnReroute bool
	// Advisory keeps a regression from failing the job.
	Advisory bool
}

// Unable is the outcome of a check that could not measure or could not compare.
func Unable(err error) Outcome {
	return Outcome{Result: gate.Result{Verdict: gate.Inconclusive}, Obstacle: err.Error()}
}

// After is what remains of the outcome when its check ended with err: the probes
// that finished beside an endpoint that stopped answering, or else only the error.
func (o Outcome) After(err error) Outcome {
	if o.Stopped == "" || o.Result.Verdict != gate.Inconclusive || len(o.Probes(gate.Inconclusive)) == len(o.Result.Probes) {
		return Unable(err)
	}
	o.Obstacle = err.Error()
	return o
}

// Skip is the outcome of a check that was rightly not run.
func Skip(why string) Outcome {
	return Outcome{Result: gate.Result{Verdict: Skipped}, Obstacle: why}
}

// ExitCode returns the code that the verdict calls for.
func (o Outcome) ExitCode() exit.Code {
	switch o.Result.Verdict {
	case gate.Pass, Skipped, Measured:
		return exit.OK
	case gate.Regression:
		if o.Advisory {
			return exit.OK
		}
		return exit.Failed
	case gate.Reroute:
		if o.FailOnReroute {
			return exit.Rerouted
		}
		return exit.OK
	default:
		return exit.Inconclusive
	}
}

// BudgetFails reports whether the budget's target was missed by more than chance explains.
func (o Outcome) BudgetFails() bool { return o.Budget != nil && o.Budget.Fails() }

// Probes returns the results that have the verdict.
func (o Outcome) Probes(verdict gate.Verdict) []gate.ProbeResult {
	var found []gate.ProbeResult
	for _, probe := range o.Result.Probes {
		if probe.Verdict == verdict {
			found = append(found, probe)
		}
	}
	return found
}
