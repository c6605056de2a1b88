// Package metric holds the one table of what is gated, and the sample that it is read from.
package metric

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A Key names a metric in JSON and in the suite.
type Key string

// The keys.
const (
	TTFT        Key = "ttft"
	Gap         Key = "gap"
	PathTax     Key = "path_tax"
	Stall       Key = "stall"
	TTFTTail    Key = "ttft_tail"
	Errors      Key = "errors"
	NetTTFT     Key = "net_ttft"
	FirstText   Key = "first_text"
	Total       Key = "total"
	SlowAnswers Key = "slow_answers"
	OwnTime     Key = "own_time"
	HangUp      Key = "hang_up"
	Turn        Key = "turn"
)

// A Metric is one entry of the table.
type Metric struct {
	Key Key
	// Label heads a row of a table, and Subject names the metric in a sentence.
	Label, Subject string
	// Meaning explains a Label that a reader may not know.
	Meaning string
	// Figure reads the metric off one request. It is nil for a share of the requests, and for one turn among several.
	Figure Figure
	// IsShare marks a metric from 0 to 1, IsCount a number of things, and OfLoad the requests a second
	// of a whole load test. The others are milliseconds.
	IsShare, IsCount, OfLoad bool
	// OfApp marks what only the model behind a served app can measure, and OfTurns what only a conversation has.
	OfApp, OfTurns bool
	// MoreIsBetter marks a figure whose limit is a min.
	MoreIsBetter bool
	// Floor is the least change that matters, in the metric's own unit.
	// Timers and schedulers cause a smaller one alone.
	Floor float64
	// LeastTolerance holds where that of the suite is lower, unless the suite gives this metric its own.
	LeastTolerance float64
	// Drift is how many times the suite's drift the metric is assumed to move between rounds.
	Drift float64
	// Weight is the metric's part of a probe's alpha, and CreepWeight that of its test against the first rounds.
	Weight, CreepWeight float64
	// Echoes is the metric that this one often only repeats. Where it does, or is
	// unmeasured, it is no test of its own and hands its weights to that metric.
	Echoes Key
	// Reason is the gate.Reason of a regression that this metric leads.
	Reason string
}

// Table lists the metrics in reading order. Its weights add up to 1.
var Table = []Metric{
	{
		Key: TTFT, Label: "Time to first token", Subject: "the time to first token", Figure: Wait,
		Floor: 5, Drift: 1, Weight: 0.04, CreepWeight: 0.01, Reason: "wait",
	},
	{
		Key: NetTTFT, Label: "First token, network allowed for", Subject: "the time to first token, with the network allowed for,", Figure: Wait,
		Meaning: "The network is allowed for by timing a request that reaches no model beside each run.",
		Floor:   5, Drift: 1, Weight: 0.20, CreepWeight: 0.02, Echoes: TTFT, Reason: "wait",
	},
	{
		Key: FirstText, Label: "First visible text", Subject: "the wait for the first visible text", Figure: TextWait,
		Floor: 5, Drift: 1, Weight: 0.07, CreepWeight: 0.01, Echoes: TTFT, Reason: "wait",
	},
	{
		Key: OwnTime, Label: "The app's own time", Subject: "the app's own time", Figure: Own, OfApp: true,
		Meaning: "The app's own time is the wait for the first text, less the time spent waiting for the model.",
		Floor:   10, Drift: 1, Weight: 0.05, CreepWeight: 0.01, Echoes: TTFT, Reason: "own_time",
	},
	{
		// The other metrics see a small rise in all the turns, and this one a large rise in any.
		Key: Turn, Label: "Wait in one turn", Subject: "the wait in one turn", OfTurns: true,
		Meaning: "Each later turn's wait for its first text is compared with its own, and the one that rose most is shown.",
		Floor:   20, LeastTolerance: 0.5, Drift: 1, Weight: 0.02, Echoes: TTFT, Reason: "wait",
	},
	{
		Key: Gap, Label: "Gap between chunks", Subject: "the gap between chunks", Figure: MeanGap,
		Floor: 0.5, Drift: 1, Weight: 0.18, CreepWeight: 0.02, Reason: "generation",
	},
	{
		// The longest gap of an answer moves more between rounds than its mean does.
		Key: Stall, Label: "Longest pause", Subject: "the longest pause in the stream", Figure: LongestGap,
		Floor: 20, Drift: 2, Weight: 0.03, CreepWeight: 0.005, Reason: "stall",
	},
	{
		Key: Total, Label: "Whole answer", Subject: "the time for the whole answer", Figure: End,
		Floor: 20, Drift: 1, Weight: 0.05, CreepWeight: 0.005, Echoes: TTFT, Reason: "generation",
	},
	{
		// Where a hang-up was never passed on, this is the rest of the answer, which may well get somewhat longer.
		Key: HangUp, Label: "Model time after a hang-up", Subject: "the model's time after a hang-up", Figure: RunsOn, OfApp: true,
		Meaning: "A hang-up is a client that leaves at the first text, after which the app should stop the model.",
		Floor:   100, LeastTolerance: 1, Drift: 1, Weight: 0.01, Echoes: TTFT, Reason: "hang_up",
	},
	{
		// It is a ratio of two durations that each drift.
		Key: PathTax, Label: "Share of time waiting (path tax)", Subject: "the share of the time before the first token",
		Figure: WaitShare, IsShare: true,
		Meaning: "Path tax is the share of a request's time that passes before its first token.",
		Drift:   math.Sqrt2, Weight: 0.01, Echoes: TTFT, Reason: "wait",
	},
	{
		Key: TTFTTail, Label: "Very late first tokens", Subject: "the share of very late first tokens", IsShare: true,
		Floor: 0.15, Weight: 0.08, Reason: "tail",
	},
	{
		Key: SlowAnswers, Label: "Very slow answers", Subject: "the share of very slow answers", IsShare: true,
		Meaning: "A very slow answer takes twice the usual time to show its text, to go on after a pause, or to end.",
		Floor:   0.15, Weight: 0.07, Reason: "tail",
	},
	{
		Key: Errors, Label: "Failed requests", Subject: "the share of failed requests", IsShare: true,
		Floor: 0.05, Weight: 0.11, Reason: "errors",
	},
}

// A Column is a figure of a Sample as the baseline stores it: one list a round.
// Exactly one of Duration, Count and Durations is set. The first serves any figure that may be unknown.
type Column struct {
	Key       string
	Duration  func(*Sample) **float64
	Count     func(*Sample) *int
	Durations func(*Sample) *[]float64
}

// Columns are those that a round may have beside ttft_ms, in the order of the file.
var Columns = slices.Concat([]Column{
	{Key: "gen_ms", Duration: func(s *Sample) **float64 { return &s.Gen }},
	{Key: "gap_ms", Duration: func(s *Sample) **float64 { return &s.Gap }},
	{Key: "stall_ms", Duration: func(s *Sample) **float64 { return &s.Stall }},
	{Key: "chunks", Count: func(s *Sample) *int { return &s.Chunks }},
	{Key: "input_tokens", Count: func(s *Sample) *int { return &s.InputTokens }},
	{Key: "output_tokens", Count: func(s *Sample) *int { return &s.OutputTokens }},
	{Key: "first_text_ms", Duration: func(s *Sample) **float64 { return &s.FirstText }},
	{Key: "control_ms", Duration: func(s *Sample) **float64 { return &s.Control }},
	{Key: "text_bytes", Duration: func(s *Sample) **float64 { return &s.TextBytes }},
	{Key: "cached_tokens", Duration: func(s *Sample) **float64 { return &s.CachedTokens }},
	{Key: "bursts", Count: func(s *Sample) *int { return &s.Bursts }},
	{Key: "prompt_line", Count: func(s *Sample) *int { return &s.Line }},
	{Key: "turns_ms", Durations: func(s *Sample) *[]float64 { return &s.Turns }},
}, appColumns, agentColumns)

// IsOptional reports whether only some probes have the metric. A report leaves it out for the others.
func (m Metric) IsOptional() bool { return m.OfApp || m.OfTurns }

// CountsRequests reports whether the metric is a share of the requests.
func (m Metric) CountsRequests() bool { return m.IsShare && m.Figure == nil }

// Format writes a value of the metric.
func (m Metric) Format(value float64) string {
	switch {
	case m.IsShare:
		return words.Percent(value)
	case m.IsCount:
		return words.Count(int(math.Round(value)))
	case m.OfLoad:
		return words.PerSecond(value)
	default:
		return words.Millis(value)
	}
}
