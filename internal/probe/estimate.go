package probe

import (
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// The speeds that an estimate of time assumes: those of a hosted model of middling size.
const (
	assumedWait           = time.Second
	assumedInputPerSecond = 5000
	// AssumedTokensPerSecond is the speed of generation.
	AssumedTokensPerSecond = 50
)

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

// Duration guesses how long the requests take, one after the other, at no more than perMinute if that is set.
func (c Cost) Duration(perMinute float64) time.Duration {
	seconds := float64(c.InputTokens)/assumedInputPerSecond + float64(c.OutputTokens)/AssumedTokensPerSecond
	requests := time.Duration(c.Requests)
	return max(requests*assumedWait+time.Duration(min(seconds, longestWait.Seconds())*float64(time.Second)), requests*spacing(perMinute))
}
