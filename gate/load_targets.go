package gate

import (
	"cmp"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// LoadTargets are what a load test is judged by. A target of 0 is not set.
type LoadTargets struct {
	TTFT float64 `json:"ttft_target_ms,omitempty"`
	Gap  float64 `json:"gap_target_ms,omitempty"`
	// Percentile (0 to 100) is the TTFT percentile that is held to the target.
	Percentile float64 `json:"percentile,omitempty"`
	// Headroom is the share of a sweep's capacity that its recommendation leaves unused.
	Headroom float64 `json:"headroom,omitempty"`
}

// Good reports whether a request was answered, with its TTFT and mean gap within the targets.
func (t LoadTargets) Good(s Sample) bool {
	return metric.Answered(s) && (t.TTFT == 0 || s.TTFT <= t.TTFT) && (t.Gap == 0 || s.Gap == nil || *s.Gap <= t.Gap)
}

// PerSecond is the rate of so many requests over a window in milliseconds. That of the Good ones is the goodput.
func PerSecond(requests int, window float64) float64 {
	return stats.Round(1000*float64(requests)/window, 4)
}

// HeldPercentile is 95 for rows that name none, as those of other benchmarks do.
func (t LoadTargets) HeldPercentile() float64 {
	if t.Percentile <= 0 {
		return 95
	}
	return min(t.Percentile, 100)
}

// Over lays the targets, if they set any, over those that a test was run with.
func (t LoadTargets) Over(own LoadTargets) LoadTargets {
	if t.TTFT+t.Gap == 0 {
		return own
	}
	t.TTFT, t.Gap = cmp.Or(t.TTFT, own.TTFT), cmp.Or(t.Gap, own.Gap)
	return t
}
