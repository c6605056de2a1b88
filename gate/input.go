// Package gate decides whether a streaming endpoint got slower, or whether
// another model is answering. It uses no network, files or clock.
//
// All durations are in milliseconds.
package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Sample is one warm request. Cold runs are not samples.
type Sample = metric.Sample

// A Round is the samples of one probe from one invocation.
type Round struct {
	ID   string
	Time time.Time
	// Model is the model that was asked for.
	Model   string
	Request Request
	// Versions are the versions of the parts behind the endpoint, as the suite names them.
	Versions map[string]string
	// Stages are the medians of the durations that the server reported, by name.
	// They are kept as evidence for reports, and never gated.
	Stages map[string]float64
	// Tools are those that an agent called, by name. They too are only evidence.
	Tools map[string]Tool
	// Cold is the wait for the first token of the first cold run that was answered, or 0. It is named, and never gated.
	Cold float64
	// Fingerprints hold the model's fingerprint, if one was taken, and a second one if that was taken again.
	Fingerprints []identity.Fingerprint
	// Ending says how the invocation ended, and Short that this probe had runs left to send by then.
	Ending Ending
	Short  bool
	// Load is set for a load test.
	Load    Load
	Samples []Sample
	// Second holds the Samples, Stages, Tools and Load of a second attempt, if one was sent whole.
	// In a baseline, both attempts count as one round.
	Second *Round
}

// An Ending is how an invocation ended. Only a Whole round may join a baseline.
type Ending int

// The endings.
const (
	Whole Ending = iota
	// CutShort is a round that was interrupted or gave up. It never passes, but a probe that finished can still fail it.
	CutShort
	// OutOfTime is a round that a deadline ended. It is judged on what it has, and passes only where nothing looks worse.
	OutOfTime
	// GeneratorLimited is a load test that the sending machine could not keep up with.
	GeneratorLimited
	// HeadDied is a round in which the app that was started for it died, which is a regression. BaseDied leaves no verdict.
	HeadDied
	BaseDied
)

// BothAttempts returns all the samples of the round.
func (r Round) BothAttempts() []Sample { return slices.Concat(r.Samples, r.attempt(true).Samples) }

// attempt returns the round as its first or second attempt had it. One that was not sent has no samples.
func (r Round) attempt(second bool) Round {
	if second {
		sent := cmp.Or(r.Second, new(Round))
		r.Samples, r.Stages, r.Tools, r.Load = sent.Samples, sent.Stages, sent.Tools, sent.Load
	}
	r.Second = nil
	return r
}

// secondCounts picks the attempt that decides. It is the second, if there was one and it can
// tell what is asked of it. Otherwise the first stands, so that nothing is cleared unmeasured.
func (r Round) secondCounts(canTell func(second Round) bool) bool {
	return r.Second != nil && canTell(r.attempt(true))
}

// A Request identifies what a probe asks for. Empty fields are unknown.
type Request struct {
	PromptSHA  string
	RequestSHA string
	MaxTokens  int
}

// Differs reports whether the two requests disagree on a field that both know.
func (r Request) Differs(other Request) bool {
	return bothKnownAndUnequal(r.PromptSHA, other.PromptSHA) ||
		bothKnownAndUnequal(r.RequestSHA, other.RequestSHA) ||
		bothKnownAndUnequal(r.MaxTokens, other.MaxTokens)
}

func bothKnownAndUnequal[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

// A Probe is one comparison to make.
type Probe struct {
	// Name is what the report calls the probe, and tells it from the others of the check.
	Name string
	// Tag and Key say where its rounds are kept. InSuite is its name in the suite, where that is not Name.
	Tag, Key, InSuite string
	// Endpoint groups the probes whose failures are also counted together.
	Endpoint string

	Current Round
	// Baseline holds the accepted rounds, oldest first. Creep is measured from the first five.
	Baseline []Round
	// Against is the base arm of a paired round. When it is set, Baseline is not used.
	// Arms that were asked for different models are compared as usual, and are no reroute.
	Against *Round
	// Changes name what an edit to the suite changed in the request, or are one of Unchanged, Added and Removed.
	Changes []string
	// Offer is set where the probe is part of a load test that has objectives to meet.
	Offer *Offer
	// Pooled marks a Current that was put together from several rounds, and so can join no baseline.
	Pooled bool
	// Remaining is how many more runs the latest attempt could send. See ProbeResult.Outlook.
	Remaining int
	// MostRuns is how many runs the check was free to send. Side by side, the tests allow for a look after each of them.
	MostRuns int
}

func (p Probe) nameInSuite() string { return cmp.Or(p.InSuite, p.Name) }
