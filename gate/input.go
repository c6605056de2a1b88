// Package gate decides whether a streaming endpoint got slower, or whether
// another model is answering. It uses no network, files or clock.
//
// All durations are in milliseconds.
package gate

import (
	"time"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Sample is one warm request; cold runs are not samples. It holds its Run number, its
// Failure if any, the Model, Digest and Signals of who answered, its timings (TTFT, Gen,
// Gap, Stall, FirstText and Control), its size (Chunks, Bursts, InputTokens, OutputTokens
// and TextBytes) and, where a probe has several prompts, the Line of the one that was sent.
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
	// Fingerprints hold the model's fingerprint, if one was taken, and a second one if that was taken again.
	Fingerprints []identity.Fingerprint
	// Incomplete marks a round that stopped before all its requests were sent.
	Incomplete bool
	// OutOfTime marks a round that a deadline ended. It is never Recordable. If it is Incomplete
	// too, it is judged on what it has, and passes only where nothing looks worse.
	OutOfTime bool
	// Load and ConfirmationLoad describe the attempts of a load test.
	Load, ConfirmationLoad Load
	// GeneratorLimited marks a load test that the sending machine could not keep up with.
	GeneratorLimited bool
	Samples          []Sample
	// Confirmation holds the samples of a second attempt, if there was one.
	// In a baseline, both attempts count as one round.
	Confirmation []Sample
	// ConfirmationStages are the Stages of that attempt. A baseline does not keep them.
	ConfirmationStages map[string]float64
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
	Name    string
	Current Round
	// Baseline holds the accepted rounds, oldest first. Creep is measured from the first five.
	Baseline []Round
	// Against is the base arm of a paired round. When it is set, Baseline is not used.
	// Arms that were asked for different models are compared as usual, and are no reroute.
	Against *Round
	// Edited marks arms whose requests differ on purpose, to learn what the edit costs.
	Edited bool

	// Endpoint groups the probes whose failures are also counted together.
	Endpoint string
	// Tolerance, unless nil, replaces Options.Tolerance for this probe.
	Tolerance *float64
	// RateLimitsFail counts a request that met a rate limit as a failed one.
	RateLimitsFail bool
	// SameModel holds patterns, such as "gpt-x-*". Served IDs that match one are one model.
	SameModel []string
	// Remaining is how many more runs the latest attempt could send. See ProbeResult.Outlook.
	Remaining int
}

// Options tune the verdict. Start from DefaultOptions: a zero field means zero.
type Options struct {
	// Tolerance is the relative slowdown below which nothing fails.
	Tolerance float64
	// Drift is the spread between rounds that is assumed until the baseline shows its own.
	Drift float64
	// Alpha is the chance of a false alarm allowed for all probes and metrics together.
	Alpha float64
}

// DefaultOptions returns the settings that the tokenlag command starts from.
func DefaultOptions() Options {
	return Options{Tolerance: 0.10, Drift: 0.10, Alpha: 0.05}
}

// MinRuns is the least number of good warm runs that the gate will judge.
const MinRuns = 10

// FirstRounds is how many of a baseline's oldest rounds are kept for good. Creep is measured from them.
const FirstRounds = 5
