package summary

import "encoding/json"

// Cold describes a group's cold runs, of which each round has one.
type Cold struct{ Runs }

// MarshalJSON writes each figure as one number, its median.
func (c Cold) MarshalJSON() ([]byte, error) {
	fields := map[string]any{"n": c.N, "failed": c.Failed}
	if c.Failed > 0 {
		fields["failures"] = c.Failures
	}
	for _, figure := range c.Figures() {
		if figure.Spread != nil {
			fields[figure.Key] = figure.P50
		}
	}
	return json.Marshal(fields)
}

// A Figure is a Spread under its key in JSON.
type Figure struct {
	Key string
	*Spread
}

// Figures lists every figure, measured or not, always in the same order.
func (r Runs) Figures() []Figure {
	return []Figure{
		{"ttft_ms", r.TTFT}, {"gen_ms", r.Gen}, {"total_ms", r.Total},
		{"gap_ms", r.Gap}, {"single_gaps_ms", r.SingleGaps}, {"stall_ms", r.Stall}, {"path_tax", r.PathTax},
		{"tokens_per_second", r.TokensPerSecond}, {"input_tokens", r.InputTokens},
		{"queue_ms", r.Queue}, {"load_ms", r.Load}, {"prefill_ms", r.Prefill}, {"first_text_ms", r.FirstText},
	}
}
