// Package summary turns request rows into percentiles for each condition. It
// takes the rows one at a time and keeps only their numbers, so every figure is
// exact and comes from whole requests, however many ledgers they were in.
package summary

import (
	"github.com/tokenlag/tokenlag/internal/ledger"
)

// A Summary is what a set of rows comes to. Its JSON is a public contract.
type Summary struct {
	V int `json:"v"`
	// By names what the groups are sliced by, besides tag and probe.
	By     []string `json:"by,omitempty"`
	Groups []Group  `json:"groups"`
}

// A Group is the requests made under one condition. All but Cold describes its warm runs.
type Group struct {
	Tag string `json:"tag"`
	// Probe includes the offered load, on the rows of a load test.
	Probe string     `json:"probe"`
	Arm   ledger.Arm `json:"arm,omitempty"`
	// Sweep marks one of the many steps of a load sweep.
	Sweep bool `json:"sweep,omitempty"`
	// By holds the group's value for each name in Summary.By.
	By map[string]string `json:"by,omitempty"`
	// Labels are those that all its rows have.
	Labels map[string]string `json:"-"`

	Runs
	// Cold is nil when the group has no cold run.
	Cold *Cold `json:"cold,omitempty"`

	// Models are the models that answered.
	Models []string `json:"models,omitempty"`
	// Requests counts the different prompts and settings among the rows.
	Requests int `json:"distinct_requests,omitempty"`
	// HighPathTax says that the figures tell little about how fast the model generates.
	HighPathTax bool `json:"high_path_tax"`

	// MedianCall is the row with the median TTFT. See Options.MedianCalls.
	MedianCall *ledger.Row `json:"-"`
}

// Runs describes a set of requests. A figure that none of them has is nil.
type Runs struct {
	// N counts the good requests, which the figures come from.
	N        int            `json:"n"`
	Failed   int            `json:"failed"`
	Failures map[string]int `json:"failures,omitempty"`

	TTFT      *Spread `json:"ttft_ms,omitempty"`
	FirstText *Spread `json:"first_text_ms,omitempty"`
	Gen       *Spread `json:"gen_ms,omitempty"`
	Total     *Spread `json:"total_ms,omitempty"`
	// Gap is over each request's mean gap, and SingleGaps over every gap of every request.
	Gap        *Spread `json:"gap_ms,omitempty"`
	SingleGaps *Spread `json:"single_gaps_ms,omitempty"`
	Stall      *Spread `json:"stall_ms,omitempty"`
	PathTax    *Spread `json:"path_tax,omitempty"`

	TokensPerSecond *Spread `json:"tokens_per_second,omitempty"`
	InputTokens     *Spread `json:"input_tokens,omitempty"`

	// Queue, Load and Prefill are the server's own timings.
	Queue   *Spread `json:"queue_ms,omitempty"`
	Load    *Spread `json:"load_ms,omitempty"`
	Prefill *Spread `json:"prefill_ms,omitempty"`
	// Control is the time of the request that reaches no model.
	Control *Spread `json:"-"`
}

// highPathTax is the median from which four fifths of a call pass before its first token.
const highPathTax = 0.8
