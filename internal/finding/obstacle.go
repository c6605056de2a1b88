package finding

import (
	"fmt"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// InvalidOptions is settings out of range. Most bounds the tolerance and the drift.
type InvalidOptions struct{ Alpha, Tolerance, Drift, Most float64 }

func (f InvalidOptions) String() string {
	return fmt.Sprintf("Alpha must lie between 0 and 1, and tolerance and drift from 0 to %v, but they are %v, %v and %v.",
		f.Most, f.Alpha, f.Tolerance, f.Drift)
}

// NoBaseline is a probe without rounds or, if Needed is set, without one of so many good runs.
type NoBaseline struct{ Needed int }

func (f NoBaseline) String() string {
	if f.Needed == 0 {
		return "There is no baseline to compare with."
	}
	return fmt.Sprintf("No round of the baseline has the %d good warm runs that a verdict needs.", f.Needed)
}

// RequestChanged is a probe that asks for something else than its reference did.
type RequestChanged struct {
	Prompt bool
	// MaxTokens is zero unless that changed.
	MaxTokens Change
	Reference Reference
}

func (f RequestChanged) String() string {
	what := "The request changed"
	switch {
	case f.Reference == BaseArm:
		return "The two arms were sent different requests, so their timings cannot be compared."
	case f.Prompt:
		what = "The prompt changed"
	case f.MaxTokens != Change{}:
		what = fmt.Sprintf("The request's max_tokens changed from %.0f to %.0f", f.MaxTokens.Before, f.MaxTokens.Now)
	}
	return what + " since the baseline was recorded, so the timings cannot be compared."
}

// TooFewRuns is a round, or an Arm of one, with fewer answers than Needed.
type TooFewRuns struct {
	Requests
	Needed int
	Arm    string
}

func (f TooFewRuns) String() string {
	whose := "The round"
	if f.Arm != "" {
		whose = "The " + f.Arm + " arm"
	}
	cause := fmt.Sprintf("%s has %s, and a verdict needs %d", whose, words.Plural(f.Answered, "good warm run"), f.Needed)
	switch {
	case f.RateLimited > f.Failed:
		return fmt.Sprintf("%s: %d of %s met a rate limit.", cause, f.RateLimited, words.Plural(f.sent(), "request"))
	case f.Failed > 0:
		return fmt.Sprintf("%s: %s.", cause, f.failures())
	default:
		return cause + "."
	}
}

// TooFewPairs is a paired round whose arms seldom both answered.
type TooFewPairs struct {
	Pairs, Needed int
	// OfBlocks is set where the sides took turns.
	OfBlocks bool
}

func (f TooFewPairs) String() string {
	pairs := words.Plural(f.Pairs, "pair")
	if f.OfBlocks {
		pairs += " of turns"
	}
	return fmt.Sprintf("Both arms answered in %s, and a verdict needs %d.", pairs, f.Needed)
}

// KeyRefused is a round in which the endpoint stopped taking the key.
type KeyRefused Requests

func (f KeyRefused) String() string {
	return fmt.Sprintf("The endpoint refused the API key for %d of %s, so the key may have expired during the round.",
		f.KeyRefused, words.Plural(Requests(f).sent(), "request"))
}

// NewlyRefused is an endpoint that no longer takes Chat Completions, or a JSON Schema.
type NewlyRefused struct{ Schema bool }

func (f NewlyRefused) String() string {
	refused, instead := "Chat Completions", "on its Responses route"
	if f.Schema {
		refused, instead = "a JSON schema", "a request for any JSON"
	}
	return fmt.Sprintf("The endpoint now refuses %s, which it took in the baseline. It answered only %s, so other clients would fail.",
		refused, instead)
}

// Incomplete is a round that stopped early.
type Incomplete struct{}

func (Incomplete) String() string { return "The round stopped before all its requests were sent." }

// GeneratorLimited is a load test that the sending machine could not keep up with.
type GeneratorLimited struct{}

func (GeneratorLimited) String() string {
	return "The sending machine, not the server, was the limit: requests left late or not at all, " +
		"so neither the load nor the timings can be trusted."
}

// Unmatched is a probe that nothing is compared with, and that does not plainly work.
type Unmatched struct{ Requests }

func (f Unmatched) String() string {
	return fmt.Sprintf("There is nothing to compare it with, and only %d of its %d requests were answered.", f.Answered, f.Answered+f.Failed)
}

// NoCommonProbe is an edit that left no probe its name.
type NoCommonProbe struct{}

func (NoCommonProbe) String() string {
	return "No probe has the same name in both suites, so nothing was compared. Give a probe's old and new request one name."
}

// UncomparedEdit is a change to the suite that no pair of requests could show.
type UncomparedEdit struct{ Err error }

func (f UncomparedEdit) String() string {
	return fmt.Sprintf("The change could not be compared: %v.", f.Err)
}

// NotRenewed is a probe whose fresh baseline could not be proposed.
type NotRenewed struct{ Err error }

func (f NotRenewed) String() string {
	return fmt.Sprintf("It has no baseline for what it now asks, and a fresh one could not be proposed: %s.", safe.Line(f.Err.Error()))
}

// LimitNotChecked is a limit on probes that the round did not run.
type LimitNotChecked struct {
	Metric metric.Key
	Probes []string
}

func (f LimitNotChecked) String() string {
	return fmt.Sprintf("The limit on %s was not checked, since this round did not run %s.",
		safe.Code(string(f.Metric)), safe.CodeList(f.Probes))
}
