package probe

import "github.com/tokenlag/tokenlag/internal/suite"

// A Cost is what one arm of a round spends when no request is retried.
type Cost struct {
	Requests int
	// InputTokens is an estimate, and OutputTokens the most that the limits allow.
	InputTokens, OutputTokens int
}

// Estimate returns the cost of that many warm runs of each probe, and of its cold run.
func Estimate(probes []suite.Probe, runs int) Cost {
	var cost Cost
	requests := runs + 1
	for _, probe := range probes {
		work := probe.Work()
		input := work.InputTokens()
		if work.Cache == suite.CacheBust {
			input += suite.EstimateTokens(prefixDigits + len(prefixNote))
		}
		cost.Requests += requests
		cost.InputTokens += requests * input
		cost.OutputTokens += requests * work.MaxTokens
	}
	return cost
}
