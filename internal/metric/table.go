// Package metric holds the one table of what is gated, and the sample that it is read from.
package metric

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A Key names a metric in JSON and in the suite.
type Key string

// The keys.
const (
	TTFT     Key = "ttft"
	Gap      Key = "gap"
	PathTax  Key = "path_tax"
	Stall    Key = "stall"
	TTFTTail Key = "ttft_tail"
	Errors   Key = "errors"
)

// A Metric is one entry of the table.
type Metric struct {
	Key Key
	// Label heads a row of a table, and Subject names the metric in a sentence.
	Label, Subject string
	// Figure reads the metric off one request. It is nil for a share of the requests.
	Figure Figure
	// IsShare marks a metric from 0 to 1. The others are milliseconds.
	IsShare bool
	// Floor is the least change that matters, in the metric's own unit.
	// Timers and schedulers cause a smaller one alone.
	Floor float64
	// Drift is how many times the suite's drift the metric is assumed to move between rounds.
	Drift float64
	// Weight is the metric's part of a probe's alpha, and CreepWeight that of its test against the first rounds.
	Weight, CreepWeight float64
	// Reason is the gate.Reason of a regression that this metric leads.
	Reason string
	// Headline marks a metric that a reader sees even when it has not changed.
	Headline bool
}

// Table lists the metrics in reading order. Its weights add up to 1. The part of an
// unmeasured metric goes unspent, so that the verdict on TTFT does not depend on
// which other figures the rows happen to hold.
var Table = []Metric{
	{
		Key: TTFT, Label: "TTFT", Subject: "the time to first token", Figure: Wait,
		Floor: 5, Drift: 1, Weight: 0.30, CreepWeight: 0.05, Reason: "wait", Headline: true,
	},
	{
		Key: Gap, Label: "Chunk gap", Subject: "the gap between chunks", Figure: MeanGap,
		Floor: 0.5, Drift: 1, Weight: 0.20, CreepWeight: 0.03, Reason: "generation", Headline: true,
	},
	{
		// It is a ratio of two durations that each drift.
		Key: PathTax, Label: "Path tax", Subject: "the path tax", Figure: WaitShare, IsShare: true,
		Drift: 1.4142135623730951, Weight: 0.05, Reason: "wait", Headline: true,
	},
	{
		// The longest gap of an answer moves more between rounds than its mean does.
		Key: Stall, Label: "Longest stall", Subject: "the longest pause in the stream", Figure: LongestGap,
		Floor: 20, Drift: 2, Weight: 0.05, CreepWeight: 0.02, Reason: "stall",
	},
	{
		Key: TTFTTail, Label: "Slow first tokens", Subject: "the share of slow first tokens", IsShare: true,
		Floor: 0.15, Weight: 0.15, Reason: "tail",
	},
	{
		Key: Errors, Label: "Failed requests", Subject: "the share of failed requests", IsShare: true,
		Floor: 0.10, Weight: 0.15, Reason: "errors",
	},
}

// A Column is a figure of a Sample as the baseline stores it: one list a round.
// Exactly one of Duration and Count is set.
type Column struct {
	Key      string
	Duration func(*Sample) **float64
	Count    func(*Sample) *int
}

// Columns are those that a round may have beside ttft_ms, in the order of the file.
var Columns = []Column{
	{Key: "gen_ms", Duration: func(s *Sample) **float64 { return &s.Gen }},
	{Key: "gap_ms", Duration: func(s *Sample) **float64 { return &s.Gap }},
	{Key: "stall_ms", Duration: func(s *Sample) **float64 { return &s.Stall }},
	{Key: "chunks", Count: func(s *Sample) *int { return &s.Chunks }},
	{Key: "input_tokens", Count: func(s *Sample) *int { return &s.InputTokens }},
	{Key: "output_tokens", Count: func(s *Sample) *int { return &s.OutputTokens }},
}

// Of returns the entry of a key, which must be in the table.
func Of(key Key) Metric {
	return Table[slices.IndexFunc(Table, func(m Metric) bool { return m.Key == key })]
}

// Format writes a value of the metric.
func (m Metric) Format(value float64) string {
	if m.IsShare {
		return words.Percent(value)
	}
	return words.Millis(value)
}
