package budget

import (
	"github.com/tokenlag/tokenlag/internal/analysis/budget/engine"
)

const jsonVersion = 1

// The verdicts. Only the target decides between them.
const (
	Pass   = "pass"
	Missed = "missed"
)

// A Status is how something stands against its allowance, at the budget's percentile.
type Status string

// The statuses.
const (
	Within     Status = "within"
	Over       Status = "over"
	Unmeasured Status = "unmeasured"
)

// A Result is a budget against what was spent.
type Result struct {
	V          int     `json:"v"`
	Verdict    string  `json:"verdict"`
	Target     float64 `json:"target_ms"`
	Percentile float64 `json:"percentile"`
	// N counts the warm requests that had a first token. TTFT and OverTarget cover the Timeouts too.
	N          int    `json:"n"`
	Timeouts   int    `json:"timeouts"`
	OverTarget int    `json:"over_target"`
	TTFT       Spread `json:"ttft_ms"`
	// Chance is set in a check, where a few requests cannot pin the percentile.
	Chance *Chance `json:"chance,omitempty"`

	Attribution
	Diagnosis []Finding `json:"diagnosis"`
	// Slices split the requests by each label, and SlowSlice is the one where the misses gather.
	Slices    []Slice  `json:"slices,omitempty"`
	SlowSlice *Slice   `json:"slow_slice,omitempty"`
	Bands     []Band   `json:"prompt_bands,omitempty"`
	Evidence  Evidence `json:"evidence"`

	Coverage Coverage `json:"coverage"`
	// Unclaimed are the commonest spans and reported durations that no stage counts.
	Unclaimed []string `json:"unclaimed,omitempty"`
	// Engine is the caller's to fill in.
	Engine *engine.Summary `json:"engine,omitempty"`
}

// An Attribution says where the wait went, and who has to act.
type Attribution struct {
	Stages []Stage `json:"stages"`
	// Residual is each request's TTFT less the time that its stages cover.
	Residual       Spread  `json:"residual_ms"`
	ResidualStatus Status  `json:"residual_status"`
	Contingency    float64 `json:"contingency_ms"`
	// ContingencySpent counts the requests whose residual is above the contingency.
	ContingencySpent int `json:"contingency_spent"`
	// Overruns are the stages, and the residual, that exceeded their share, the largest first.
	Overruns []Overrun `json:"overruns"`
	// LargestOverrun is the stage with the largest excess. It is "residual" when
	// that is larger still and no stage is over at the percentile.
	LargestOverrun string `json:"largest_overrun"`
}

// A Stage is one stage's allowance against its time.
type Stage struct {
	Name      string  `json:"name"`
	Kind      string  `json:"kind"`
	Owner     string  `json:"owner"`
	Action    string  `json:"action,omitempty"`
	Allowance float64 `json:"allowance_ms"`
	Status    Status  `json:"status"`
	Time      Spread  `json:"ms"`
	// OverAllowance counts the requests that overran, and Excess sums by how much.
	OverAllowance int        `json:"over_allowance"`
	Excess        float64    `json:"excess_ms"`
	Substages     []Substage `json:"substages,omitempty"`
}

// A Substage is a piece of a stage.
type Substage struct {
	Name string `json:"name"`
	Time Spread `json:"ms"`
}

// An Overrun is a stage, or the residual, that took more than its share on some requests.
type Overrun struct {
	Name     string  `json:"name"`
	Owner    string  `json:"owner,omitempty"`
	Action   string  `json:"action,omitempty"`
	Status   Status  `json:"status"`
	Requests int     `json:"requests"`
	Excess   float64 `json:"excess_ms"`
}
