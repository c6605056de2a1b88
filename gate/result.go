package gate

import (
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Result is the outcome of a check.
type Result struct {
	Verdict Verdict       `json:"verdict"`
	Probes  []ProbeResult `json:"probes"`
}

// A Verdict is what the gate says of a probe or of a whole check.
type Verdict string

// The verdicts. Across probes, each outranks those above it.
const (
	Pass         Verdict = "pass"
	Reroute      Verdict = "reroute"
	Inconclusive Verdict = "inconclusive"
	Regression   Verdict = "regression"
)

// A ProbeResult is the outcome for one probe. In its sentences, backticks
// enclose text that came from a server or a user.
type ProbeResult struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`

	BaselineModels []string `json:"baseline_models"`
	Models         []string `json:"models"`
	// Silent marks a reroute although the requested model is unchanged.
	Silent bool `json:"silent"`
	// ReroutedShare is the share of answers from a model that the baseline lacks.
	ReroutedShare float64 `json:"rerouted_share,omitempty"`
	// IdentityUnverified marks an endpoint that may only echo the requested model.
	IdentityUnverified bool `json:"identity_unverified,omitempty"`
	// IdentityChecked are the signs of the fingerprint that could be compared.
	IdentityChecked []identity.Sign `json:"identity_checked,omitempty"`
	// Swap is set when they show other weights under the same ID. The verdict is then Reroute, or else Regression.
	Swap *identity.Swap `json:"swap,omitempty"`

	// Cause says in one sentence why the verdict is what it is; it may be empty on a pass.
	Cause string `json:"cause"`
	// Reason is the kind of Cause, for programs.
	Reason Reason `json:"reason,omitempty"`
	// Where is the side on which a regression lies, if the control or the server's timings show it.
	Where Where `json:"where,omitempty"`
	// Evidence says in one sentence what shows that.
	Evidence string   `json:"evidence,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	// Runs counts the good warm runs of the attempt that Metrics describes.
	Runs           int                         `json:"runs"`
	BaselineRounds int                         `json:"baseline_rounds"`
	Metrics        map[metric.Key]MetricResult `json:"metrics"`
	// FirstAttempt is set when there was a confirmation, which Metrics then describes.
	FirstAttempt map[metric.Key]MetricResult `json:"first_attempt,omitempty"`
	// Creep compares the round with the baseline's first rounds alone, once it has later ones.
	Creep map[metric.Key]MetricResult `json:"creep,omitempty"`
	// Recordable marks a pass that may join the baseline without a person looking at it.
	Recordable bool `json:"recordable"`
	// Oddities are those of the Notes that say why the round is unlike the baseline's, though no slower.
	Oddities []string `json:"-"`
	// Outlook says whether the probe's Remaining runs are worth sending.
	Outlook Outlook `json:"-"`
}

// A Where is a side of the model's server.
type Where string

// The sides.
const (
	// OnPath is the network and whatever stands before the server, such as a gateway.
	OnPath Where = "path"
	// InServer is the server that runs the model.
	InServer Where = "server"
)

// An Outlook is what more runs could do to a verdict.
type Outlook int

// The outlooks.
const (
	// Open means that they could change it.
	Open Outlook = iota
	// Settled means that they are unlikely to.
	Settled
	// Failing means that so many requests have failed that it is a regression even if all the rest succeed.
	Failing
)

// A Reason classifies a cause.
type Reason string

// The reasons for a regression.
const (
	ReasonWait       Reason = "wait"
	ReasonTail       Reason = "tail"
	ReasonGeneration Reason = "generation"
	ReasonStall      Reason = "stall"
	ReasonBuffering  Reason = "buffering"
	ReasonLonger     Reason = "longer"
	ReasonErrors     Reason = "errors"
	ReasonCreep      Reason = "creep"
)

// The reasons for an inconclusive verdict.
const (
	ReasonNoBaseline       Reason = "no_baseline"
	ReasonRequestChanged   Reason = "request_changed"
	ReasonTooFewRuns       Reason = "too_few_runs"
	ReasonRateLimited      Reason = "rate_limited"
	ReasonIncomplete       Reason = "incomplete"
	ReasonInvalidOptions   Reason = "invalid_options"
	ReasonKeyRefused       Reason = "key_refused"
	ReasonResponseCache    Reason = "response_cache"
	ReasonGeneratorLimited Reason = "generator_limited"
)

// A MetricResult compares one metric. Figures that do not apply are zero.
type MetricResult struct {
	Status   Status  `json:"status"`
	Baseline float64 `json:"baseline"`
	Current  float64 `json:"current"`
	// Ratio is current over baseline, and CI its 95% interval. A share of the requests has none.
	Ratio float64    `json:"ratio,omitzero"`
	CI    [2]float64 `json:"ci,omitzero"`
	// P is the one-sided p-value, before alpha is shared out.
	P float64 `json:"p"`
	// Detectable is the least ratio that this check would catch four times in five.
	Detectable float64 `json:"detectable,omitzero"`
	// Repeats names the metric that this one only repeats here. It then cannot fail alone.
	Repeats metric.Key `json:"repeats,omitempty"`
}

// A Status is what the gate says of one metric.
type Status string

// The statuses. Only Regressed fails a check.
const (
	Regressed  Status = "regression"
	Suspect    Status = "suspect"
	Same       Status = "same"
	Improved   Status = "improved"
	Unmeasured Status = "unmeasured"
)
