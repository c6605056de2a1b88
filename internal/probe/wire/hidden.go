package wire

import "github.com/tokenlag/tokenlag/internal/suite"

// Four bytes a token is a rough guess, so a count proves hidden tokens only when it is far above it.
const (
	farAbove = 2
	// framingTokens are those that a model spends around its text or a tool call.
	framingTokens = 32
)

// HiddenTokens returns how many tokens went into reasoning that was not streamed.
// Where the stream held a summary of it, or gave no count, that is an estimate.
func (a *Answer) HiddenTokens() int {
	if counted := a.ReasoningTokens; counted.Known {
		shown := max(suite.EstimateTokens(a.ReasoningBytes), a.reasoningChunks)
		if a.summarised || counted.Value > farAbove*shown {
			return max(0, counted.Value-shown)
		}
		return 0
	}
	shown := max(suite.EstimateTokens(a.ContentBytes()), len(a.Arrivals))
	if a.sealed && a.ReasoningBytes == 0 || (a.sealed || a.summarised) && a.OutputTokens.Value > farAbove*shown+framingTokens {
		return max(0, a.OutputTokens.Value-shown)
	}
	return 0
}
