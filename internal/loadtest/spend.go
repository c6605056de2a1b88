package loadtest

import (
	"github.com/tokenlag/tokenlag/internal/probe"
)

// A Limit is what ended a test before its time.
type Limit string

// The limits.
const (
	LimitRequests  Limit = "max_requests"
	LimitTokens    Limit = "max_total_tokens"
	LimitRate      Limit = "max_rate"
	LimitGenerator Limit = "generator"
	LimitInterrupt Limit = "interrupt"
)

// A Spend is what a plan would cost over all its shards.
type Spend struct {
	V        int `json:"v"`
	Requests int `json:"requests"`
	// Tokens are the estimated prompts plus max_tokens for each answer.
	Tokens int `json:"tokens"`
	// AtMost is set when the server's speed decides, and the figures are what the caps allow.
	AtMost bool `json:"at_most"`
}

// Spend works out the plan's cost without sending anything.
func (p *Plan) Spend() Spend {
	purse := newPurse(p)
	warm, open := p.requestsAt(p.Rate), p.Sweep || p.Concurrency > 0
	if open {
		for warm = 0; purse.reserve(warm+1) == ""; {
			warm++
		}
	}
	return Spend{V: 1, Requests: p.coldRequests() + warm, Tokens: purse.tokensFor(warm), AtMost: open}
}

// A purse holds a test to its caps. It counts the requests of all shards, which
// each shard can do alone because the mix is the same in all.
type purse struct {
	plan *Plan
	mix  mix
	// costs are the most tokens that one request can spend, by probe and prompt.
	costs [][]int
	// tokens is the cost of the cold runs and the first reserved warm requests.
	reserved, tokens int
}

func newPurse(plan *Plan) *purse {
	p := &purse{plan: plan, mix: newMix(plan.Probes)}
	for _, one := range plan.Probes {
		costs := make([]int, one.Prompts())
		for i := range costs {
			costs[i] = probe.MostTokens(one.ForRun(i + 1))
		}
		p.costs = append(p.costs, costs)
		p.tokens += costs[0] * plan.Shard.count()
	}
	return p
}

// tokensFor is the cost of a test with that many warm requests, which is no fewer than are reserved.
func (p *purse) tokensFor(warm int) int {
	tokens := p.tokens
	for index := p.reserved; index < warm; index++ {
		costs := p.costs[p.mix.pick(index)]
		tokens += costs[index%len(costs)]
	}
	return tokens
}

// reserve pays for the test's warm requests up to that total, or names the cap that forbids it.
func (p *purse) reserve(warm int) Limit {
	if p.plan.coldRequests()+warm > p.plan.MaxRequests {
		return LimitRequests
	}
	tokens := p.tokensFor(warm)
	if tokens > p.plan.MaxTotalTokens {
		return LimitTokens
	}
	p.reserved, p.tokens = warm, tokens
	return ""
}
