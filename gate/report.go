package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A Report is all that the gate found in one check.
type Report struct {
	Verdict Verdict
	// Cause says why a check is Inconclusive, where no probe or limit does.
	Cause  finding.Sentence
	Probes []ProbeResult
	Limits []LimitResult
	// BudgetTarget is how the round stands against Objectives.Budget, if that covers any probe.
	BudgetTarget *LimitResult
	// Goodput has an entry for each load test.
	Goodput []Goodput
	// Findings are about the check as a whole.
	Findings []finding.Sentence
	// Policy is the one that it was judged by.
	Policy Policy
}

// Unable is the report of a check that could not measure or could not compare.
func Unable() Report { return Report{Verdict: Inconclusive} }

// NotRun is the report of a check that was rightly not run.
func NotRun() Report { return Report{Verdict: Skipped} }

// ProbesWith returns the results that have the verdict.
func (r Report) ProbesWith(verdict Verdict) []ProbeResult {
	return slices.DeleteFunc(slices.Clone(r.Probes), func(p ProbeResult) bool { return p.Verdict != verdict })
}

// LimitsWith returns the limits that have the status.
func (r Report) LimitsWith(status LimitStatus) []LimitResult {
	return slices.DeleteFunc(slices.Clone(r.Limits), func(held LimitResult) bool { return held.Status != status })
}

// NeedsSecondAttempt reports whether the check fails for something that is measured again first.
// Nothing side by side is: its boundary already allows for every look.
func (r Report) NeedsSecondAttempt() bool {
	sideBySide := slices.ContainsFunc(r.Probes, func(p ProbeResult) bool { return p.Input.Against != nil })
	return r.Verdict == Regression && (!sideBySide || len(r.Suspects()) > 0)
}

// Suspects names the probes without a base that make the check fail, which a second attempt measures again.
func (r Report) Suspects() []string {
	var names []string
	for _, probe := range r.Probes {
		missesOne := slices.ContainsFunc(r.objectives(), func(held LimitResult) bool {
			return held.Status == LimitMissed && slices.Contains(held.exceeding, probe.Name)
		})
		if probe.Input.Against == nil && (probe.Verdict == Regression || missesOne) {
			names = append(names, probe.Name)
		}
	}
	return names
}

func (r Report) objectives() []LimitResult {
	if r.BudgetTarget == nil {
		return r.Limits
	}
	return append(slices.Clip(r.Limits), *r.BudgetTarget)
}

// A Verdict is what the gate says of a probe or of a whole check.
type Verdict string

// The verdicts. Across probes, each outranks those above it.
const (
	// Skipped is a check that was not run, for want of a key.
	Skipped Verdict = "skipped"
	// Measured is a probe that is only shown, since there is nothing to compare it with yet.
	Measured     Verdict = "measured"
	Pass         Verdict = "pass"
	Reroute      Verdict = "reroute"
	Inconclusive Verdict = "inconclusive"
	Regression   Verdict = "regression"
)

// A ProbeResult is the outcome for one probe.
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

	// Cause says why the verdict is what it is; it may be empty on a pass.
	Cause finding.Sentence `json:"cause"`
	// Reason is the kind of Cause, for programs.
	Reason Reason `json:"reason,omitempty"`
	// Where is the side on which a regression lies, if the control or the server's timings show it.
	Where Where `json:"where,omitempty"`
	// Evidence says what shows that.
	Evidence finding.Sentence   `json:"evidence,omitzero"`
	Notes    []finding.Sentence `json:"notes,omitempty"`
	// SlowerPrompts are the lines, from 1, of a probe's several prompts that take twice as long, in a regression.
	SlowerPrompts []int `json:"slower_prompts,omitempty"`

	// Runs counts the good warm runs of the attempt that Metrics describes.
	Runs           int                         `json:"runs"`
	BaselineRounds int                         `json:"baseline_rounds"`
	Metrics        map[metric.Key]MetricResult `json:"metrics"`
	// Counts say what a request is made of, as far as both sides tell.
	Counts map[metric.Key]Count `json:"counts,omitempty"`
	// PrefixBreak is the part of a served app's prompts at which they stop being alike, such as "system".
	PrefixBreak string `json:"prefix_break,omitempty"`
	// FirstAttempt is set when there was a confirmation, which Metrics then describes.
	FirstAttempt map[metric.Key]MetricResult `json:"first_attempt,omitempty"`
	// Creep compares the round with the baseline's first rounds alone, once it has later ones.
	Creep map[metric.Key]MetricResult `json:"creep,omitempty"`
	// RuledOut holds, where nothing failed, the ratio beyond which a slowdown of each duration is ruled out.
	RuledOut map[metric.Key]float64 `json:"ruled_out,omitempty"`
	// Recordable marks a pass that may join the baseline without a person looking at it.
	Recordable bool `json:"recordable"`
	// Oddities are those of the Notes that say why the round is unlike the baseline's, though no slower.
	Oddities []finding.Oddity `json:"-"`
	// Outlook says whether the probe's Remaining runs are worth sending.
	Outlook Outlook `json:"-"`

	// Input is what was judged.
	Input Probe `json:"-"`
	// Counted is the attempt that Metrics describes, and SecondCounted says that it is the second.
	Counted       Round `json:"-"`
	SecondCounted bool  `json:"-"`
	// Reference holds the rounds that it was compared with: the baseline's usable ones, or that attempt of the base arm.
	Reference []Round `json:"-"`
	// Gated is false where latency is only shown, as after a reroute that left too few answers from the baseline's model.
	Gated bool `json:"-"`
	// Lead is the metric that says most about the probe, among Shown.
	Lead metric.Key `json:"-"`
	// Stages are the server's own timings, the one that grew most first.
	Stages []Stage `json:"stages,omitempty"`
	// Length is what the check's short and long prompts show together of a later first token.
	Length finding.LengthEffect `json:"-"`
	// SwapFinding words the Swap, if there is one.
	SwapFinding finding.Swap `json:"-"`
	// Edit says what an edit to the suite means for the probe.
	Edit EditState `json:"-"`
}

// Shown returns the metrics that carry the verdict: those against the first rounds, where a slow creep is the finding.
func (r ProbeResult) Shown() map[metric.Key]MetricResult {
	if r.Reason == ReasonCreep {
		return r.Creep
	}
	return r.Metrics
}

// OwnMetricsWith returns the metrics of the table that have the status, less those that only repeat another.
func OwnMetricsWith(results map[metric.Key]MetricResult, status Status) []metric.Metric {
	return slices.DeleteFunc(slices.Clone(metric.Table), func(m metric.Metric) bool {
		return results[m.Key].Status != status || results[m.Key].Repeats != ""
	})
}

func (r ProbeResult) leadMetric() metric.Key {
	for _, status := range []Status{Regressed, Suspect, Improved} {
		if found := OwnMetricsWith(r.Shown(), status); len(found) > 0 {
			ofReason := slices.IndexFunc(found, func(m metric.Metric) bool { return m.Reason == string(r.Reason) })
			return found[max(ofReason, 0)].Key
		}
	}
	return metric.TTFT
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
	ReasonCache      Reason = "cache"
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
	ReasonRefused          Reason = "refused"
	ReasonResponseCache    Reason = "response_cache"
	ReasonGeneratorLimited Reason = "generator_limited"
)

// A MetricResult compares one metric. Figures that do not apply are zero.
type MetricResult struct {
	Status Status `json:"status"`
	// Baseline and Current are always as measured.
	Baseline float64 `json:"baseline"`
	Current  float64 `json:"current"`
	// Ratio is current over baseline, and CI its 95% interval. A share of the requests has none.
	Ratio float64    `json:"ratio,omitzero"`
	CI    [2]float64 `json:"ci,omitzero"`
	// Adjusted is set where the figures that were tested differ from those.
	Adjusted *Adjusted `json:"adjusted,omitempty"`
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
