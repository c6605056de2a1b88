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
	for _, probe := range probes {
		var oneUser int
		for run := range runs + 1 {
			if run == 0 || probe.Prompts() > 1 {
				oneUser = inputTokensOfTurns(probe.ForRun(run))
			}
			cost.InputTokens += probe.UserCount() * oneUser
		}
		requests := (runs + 1) * probe.RequestsPerRun()
		cost.Requests += requests
		cost.OutputTokens += requests * probe.Work().MaxTokens
	}
	return cost
}

func inputTokensOfTurns(probe suite.Probe) (tokens int) {
	for turn := range probe.TurnCount() {
		tokens += inputTokens(probe.ForTurn(turn + 1).Work())
	}
	return tokens
}

// MostTokens estimates what one request can spend, in and out.
func MostTokens(probe suite.Probe) int {
	work := probe.Work()
	return inputTokens(work) + work.MaxTokens
}

func inputTokens(work suite.Work) int {
	if work.Cache == suite.CacheBust {
		return work.InputTokens() + suite.EstimateTokens(prefixDigits+len(prefixNote))
	}
	return work.InputTokens()
}

// Duration guesses how long the requests take, one after the other, at no more than perMinute if that is set.
func (c Cost) Duration(perMinute float64) time.Duration {
	seconds := float64(c.InputTokens)/assumedInputPerSecond + float64(c.OutputTokens)/AssumedTokensPerSecond
	requests := time.Duration(c.Requests)
	return max(requests*assumedWait+time.Duration(min(seconds, longestWait.Seconds())*float64(time.Second)), requests*spacing(perMinute))
}
