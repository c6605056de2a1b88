// Package ledger holds the request rows: it appends them to a JSON Lines file, decodes
// and checks them, and groups them into rounds. Commands read files through package ingest.
package ledger

import (
	"maps"
	"time"
)

// Version is the format that this release writes.
const Version = 1

// DefaultTag is the vantage point of rows that name none.
const DefaultTag = "local"

// DefaultProbe is the probe of rows that name none.
const DefaultProbe = "default"

// A Row is one request. It never holds a prompt, an answer or a key.
// Times are in milliseconds from dispatch. The reader goes by the json tags, so a new key is
// one more field, and an Optional whose key ends in _ms is checked as a duration.
type Row struct {
	V     int       `json:"v"`
	Round string    `json:"round"`
	Time  time.Time `json:"time,omitzero"`
	Tag   string    `json:"tag"`
	Probe string    `json:"probe"`
	Run   int       `json:"run"`
	Cold  bool      `json:"cold"`
	Arm   Arm       `json:"arm,omitempty"`
	// Block numbers, from 1, each start of a side where the sides take turns. The base's and the head's of one number are a pair.
	Block int `json:"block,omitempty"`
	// Turn is the request's place in a conversation, and User tells apart the requests that a run
	// sends at once. Both count from 1, and are 0 where the probe has just one.
	Turn int `json:"turn,omitempty"`
	User int `json:"user_number,omitempty"`
	// MidRun is set, while a round is sent, on a row that others of its run follow.
	MidRun bool `json:"-"`
	// Endpoint is the name of the probe's endpoint in the suite. It is empty for [endpoint].
	Endpoint string `json:"endpoint,omitempty"`
	// Attempt is ConfirmationAttempt on the rows of a re-run, else 0.
	Attempt int `json:"attempt,omitempty"`
	// PlannedRuns (warm runs a probe) and PlannedProbes say what the attempt set
	// out to send, so that a reader can tell that it stopped early.
	PlannedRuns   int `json:"planned_runs,omitempty"`
	PlannedProbes int `json:"planned_probes,omitempty"`
	// Stopped says why the check sent no more runs of the probe after this one.
	Stopped string `json:"stopped,omitempty"`

	OK     bool      `json:"ok"`
	Status int       `json:"status"`
	Error  ErrorKind `json:"error,omitempty"`

	Model       string `json:"model,omitempty"`
	ServedModel string `json:"served_model,omitempty"`
	ModelDigest string `json:"model_digest,omitempty"`
	// Signals are the weaker signs of identity, such as a provider or a fingerprint.
	Signals map[string]string `json:"signals,omitempty"`

	PromptSHA  string `json:"prompt_sha,omitempty"`
	RequestSHA string `json:"request_sha,omitempty"`
	MaxTokens  int    `json:"max_tokens,omitempty"`
	// Edit lists, with commas, how the probe differs from an earlier suite's, whose request is then the base arm's.
	Edit string `json:"edit,omitempty"`
	// PromptLine is the line of the prompts_file that was sent. PromptNumber counts only the prompts, and so survives a new
	// layout of the file. Where it is 0, the line is the number.
	PromptLine   int `json:"prompt_line,omitempty"`
	PromptNumber int `json:"prompt_number,omitempty"`
	// Cache is the probe's cache mode: bust, reuse or cold.
	Cache string `json:"cache,omitempty"`

	TTFT      Optional[float64] `json:"ttft_ms,omitzero"`
	FirstText Optional[float64] `json:"first_text_ms,omitzero"`
	LastToken Optional[float64] `json:"last_token_ms,omitzero"`
	Gen       Optional[float64] `json:"gen_ms,omitzero"`
	// Total is, on a failed row, how long the request took to fail.
	Total   Optional[float64] `json:"total_ms,omitzero"`
	PathTax Optional[float64] `json:"path_tax,omitzero"`
	GapMean Optional[float64] `json:"gap_mean_ms,omitzero"`
	GapMax  Optional[float64] `json:"gap_max_ms,omitzero"`
	Chunks  []float64         `json:"chunks_ms,omitempty"`
	// Steps are an agent's, where its stream or its upstream shows them. GapMean leaves out the pauses between them.
	Steps []Step `json:"steps,omitempty"`
	// Control is the time of the request beside this one that reached no model.
	Control Optional[float64] `json:"control_ms,omitzero"`
	// TextBytes is the length of the answer's visible text.
	TextBytes Optional[int] `json:"text_bytes,omitzero"`

	// InputTokens is the whole prompt, CachedTokens included.
	InputTokens  Optional[int] `json:"input_tokens,omitzero"`
	CachedTokens Optional[int] `json:"cached_tokens,omitzero"`
	// OutputTokens is the whole answer, ReasoningTokens included.
	OutputTokens Optional[int] `json:"output_tokens,omitzero"`
	// ReasoningTokens counts those spent on reasoning that was not streamed.
	ReasoningTokens Optional[int] `json:"hidden_reasoning_tokens,omitzero"`
	TokensEstimated bool          `json:"tokens_estimated"`

	DNS        Optional[float64] `json:"dns_ms,omitzero"`
	Connect    Optional[float64] `json:"tcp_ms,omitzero"`
	TLS        Optional[float64] `json:"tls_ms,omitzero"`
	FirstByte  Optional[float64] `json:"first_byte_ms,omitzero"`
	ConnReused Optional[bool]    `json:"conn_reused,omitzero"`

	// Upstream is set where tokenlag stood behind the app as its model, and Calls are those that the app made of it.
	// CallsUnmatched marks a request whose calls could not be told from those of others.
	Upstream       string `json:"upstream,omitempty"`
	Calls          []Call `json:"calls,omitempty"`
	CallsUnmatched bool   `json:"calls_unmatched,omitempty"`
	// Own is the wait for the first text, less the time that it spent waiting for the calls.
	Own Optional[float64] `json:"own_ms,omitzero"`
	// HangUp is how long the model went on after the client of a like request, sent next, had left.
	HangUp Optional[float64] `json:"hang_up_ms,omitzero"`

	TraceID string `json:"trace_id,omitempty"`
	// Stages are durations that the server reported, by name.
	Stages   map[string]float64 `json:"stages_ms,omitempty"`
	Labels   map[string]string  `json:"labels,omitempty"`
	Versions map[string]string  `json:"versions,omitempty"`

	// Fingerprints are those of the whole round, and stand on the last row of its first attempt.
	Fingerprints []Fingerprint `json:"fingerprints,omitempty"`

	// Load is set on the rows of a load test, which never enter a sequential baseline.
	Load *Load `json:"load,omitempty"`

	// File says, from 0, which of the ledgers that were read together held the row.
	File int `json:"-"`
	// UnreadTime marks a script's row whose time is in no form that can be read.
	UnreadTime bool `json:"-"`
}

// ConfirmationAttempt marks the re-run that a live check makes before it fails.
const ConfirmationAttempt = 2

// An Arm is one side of a paired round.
type Arm string

// The two arms.
const (
	ArmBase Arm = "base"
	ArmHead Arm = "head"
)

// An ErrorKind says how a request failed.
type ErrorKind string

// The kinds of failure.
const (
	ErrorConnect     ErrorKind = "connect"
	ErrorTimeout     ErrorKind = "timeout"
	ErrorIdle        ErrorKind = "idle"
	ErrorHTTP        ErrorKind = "http"
	ErrorRateLimited ErrorKind = "rate_limited"
	ErrorOverloaded  ErrorKind = "overloaded"
	ErrorStream      ErrorKind = "stream"
	ErrorTruncated   ErrorKind = "truncated"
	ErrorEmpty       ErrorKind = "empty"
	ErrorTooLarge    ErrorKind = "too_large"
	ErrorCanceled    ErrorKind = "canceled"
	// ErrorSetup marks a request that was not sent, because the set-up before it failed.
	ErrorSetup ErrorKind = "setup"
	// ErrorResent marks a request that the server never took up, or that met a stale connection. It is
	// sent again, so its row is no sample and no failure of the endpoint.
	ErrorResent ErrorKind = "resent"
	// ErrorUnknown is what the reader calls a failure that its row does not explain.
	ErrorUnknown ErrorKind = "unknown"
)

// The names under which inference servers' own timings stand in Row.Stages.
const (
	StageQueue      = "queue"
	StageLoad       = "load"
	StagePrefill    = "prefill"
	StageGeneration = "generation"
)

// StageClientQueue is an imported request's wait for its benchmark to have a free slot.
const StageClientQueue = "client_queue"

// SignalResponseCache is the entry of Row.Signals that names the header by which
// an answer was said to be replayed from a response cache.
const SignalResponseCache = "response_cache"

// AddLabels gives the row those of the labels that it lacks. It changes neither map, since rows share them.
func (r *Row) AddLabels(labels map[string]string) {
	if len(labels) > 0 {
		labels = maps.Clone(labels)
		maps.Copy(labels, r.Labels)
		r.Labels = labels
	}
}
