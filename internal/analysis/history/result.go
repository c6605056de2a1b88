// Package history follows each probe over its rounds, and dates the lasting changes of its metrics and its model.
package history

import (
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// version is that of the JSON, and of the lines that a branch keeps.
const version = 1

// A Result is every probe over time.
type Result struct {
	V      int      `json:"v"`
	Series []Series `json:"series"`
	// Notes say what was left out.
	Notes []string `json:"notes,omitempty"`
}

// A Name tells one series from the others.
type Name struct {
	// Suite is the suite's file, where the Action kept the rounds of another than the default one.
	Suite string `json:"suite,omitempty"`
	Tag   string `json:"tag"`
	Probe string `json:"probe"`
}

// A Series is one probe at one tag. Its lists are oldest first.
type Series struct {
	Name
	Rounds    []Round    `json:"rounds"`
	Changes   []Change   `json:"changes"`
	Incidents []Incident `json:"incidents"`
	// Levels holds, for each metric that was measured, what was usual between its steps.
	Levels map[metric.Key][]Level `json:"-"`
}

// A Round is one probe's warm runs of one round, summed up.
type Round struct {
	ID        string    `json:"round"`
	Time      time.Time `json:"time,omitzero"`
	Commit    string    `json:"commit,omitempty"`
	UnderLoad bool      `json:"-"`
	// Verdict is that of the check, where one was kept with the round.
	Verdict gate.Verdict `json:"verdict,omitempty"`
	// Runs counts the requests. Those that were neither Answered, Failed nor RateLimited had their key refused.
	Runs        int `json:"runs"`
	Answered    int `json:"answered"`
	Failed      int `json:"failed,omitempty"`
	RateLimited int `json:"rate_limited,omitempty"`
	// Model was asked for, and Served answered.
	Model  string   `json:"model,omitempty"`
	Served []Served `json:"served,omitempty"`
	// Fingerprints are the one that the round took, and the second if it asked again.
	Fingerprints []identity.Fingerprint `json:"fingerprints,omitempty"`

	PromptSHA  string            `json:"prompt_sha,omitempty"`
	RequestSHA string            `json:"request_sha,omitempty"`
	MaxTokens  int               `json:"max_tokens,omitempty"`
	Versions   map[string]string `json:"versions,omitempty"`

	Metrics map[metric.Key]Figure `json:"metrics"`
	// These medians explain a change, and are 0 where unknown.
	Control        float64 `json:"control_ms,omitempty"`
	OutputTokens   float64 `json:"output_tokens,omitempty"`
	TokensPerChunk float64 `json:"tokens_per_chunk,omitempty"`
	// Stages are the medians of those of gate.WaitStages that the server reported.
	Stages map[string]float64 `json:"stages_ms,omitempty"`
}

func (r Round) request() gate.Request {
	return gate.Request{PromptSHA: r.PromptSHA, RequestSHA: r.RequestSHA, MaxTokens: r.MaxTokens}
}

// Served is a model with the number of answers that it gave.
type Served struct {
	Model   string `json:"model"`
	Digest  string `json:"digest,omitempty"`
	Answers int    `json:"answers"`
}

// A Figure is a metric in one round: a share, or a median with the quartiles around it and the 95th percentile.
type Figure struct {
	Value float64 `json:"value"`
	Low   float64 `json:"p25,omitempty"`
	High  float64 `json:"p75,omitempty"`
	P95   float64 `json:"p95,omitempty"`
}

// A Level is the usual value of a metric in Series.Rounds[Start:End].
type Level struct {
	Start, End int
	Value      float64
}

// Model stands in place of a metric's key where the model changed.
const Model metric.Key = "model"

// A Departure is the round in which a metric, or the model, left what was usual.
type Departure struct {
	// At is the round's place in Series.Rounds.
	At     int        `json:"-"`
	Round  string     `json:"round"`
	Time   time.Time  `json:"time,omitzero"`
	Commit string     `json:"commit,omitempty"`
	Metric metric.Key `json:"metric"`
	// Before and After are in the metric's unit. For a model they are the times to first token, or 0 without any.
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Ratio is After over Before, and nil where Before is 0.
	Ratio *float64 `json:"ratio"`
	// From and To name the models.
	From []string `json:"from,omitempty"`
	To   []string `json:"to,omitempty"`
	// Swap is the evidence where the fingerprint changed, and the ID did not.
	Swap *identity.Swap `json:"swap,omitempty"`
	// Event is a number from 1, which the departures of several probes share where they are one event.
	Event int `json:"event,omitempty"`
}

// A Change is a departure that lasted.
type Change struct {
	Departure
	// Standing marks a worsening that has not been undone, and the latest change of model.
	Standing bool `json:"standing"`
	// Gradual marks a creep, whose round is only about its middle.
	Gradual bool `json:"gradual,omitempty"`
	// Where is the side on which the wait changed, if the control or the server's own timings show it, and Evidence is which did.
	Where    gate.Where      `json:"where,omitempty"`
	Evidence finding.Finding `json:"-"`
	// With lists what else changed in the same round.
	With []Companion `json:"with,omitempty"`
}

// A Companion is something that changed together with a metric.
type Companion struct {
	// What is one of the constants below.
	What string `json:"what"`
	// Name, Before and After describe a version, and Ratio a length.
	Name   string  `json:"name,omitempty"`
	Before string  `json:"before,omitempty"`
	After  string  `json:"after,omitempty"`
	Ratio  float64 `json:"ratio,omitempty"`
}

// What can change together with a metric.
const (
	WithModel   = "model"
	WithRequest = "request"
	WithVersion = "version"
	WithLength  = "length"
)

// An Incident is a departure for the worse, or to another model, that did not last long enough to be told from chance.
type Incident struct {
	Departure
	Rounds int `json:"rounds"`
	// Ongoing marks one that reaches the latest round, and so may yet become a change.
	Ongoing bool `json:"ongoing"`
}
