package gate

import (
	"cmp"
	"math"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// regressionCause says what slowed, with a clause for each phase.
func (a attempt) regressionCause(result ProbeResult) (Reason, finding.Slower) {
	fails := func(key Metric) bool { return result.Metrics[key].Status == Regressed }
	waitFailed := fails(TTFT) || fails(PathTax) || fails(TTFTTail)
	streamFailed := fails(Gap) || fails(Stall)
	waitReason, wait := a.waitCause()
	streamReason, stream := a.streamCause(fails(Gap))
	switch {
	case fails(Errors):
		return ReasonErrors, finding.Slower{a.failing()}
	case waitFailed && a.burst():
		return ReasonBuffering, finding.Slower{a.buffering()}
	case waitFailed && streamFailed:
		return waitReason, finding.Slower{wait, stream}
	case waitFailed:
		return waitReason, finding.Slower{wait}
	case streamFailed:
		return streamReason, finding.Slower{stream}
	}
	if other, ok := a.first(result.Metrics, Regressed); ok {
		return Reason(other.Metric.Reason), finding.Slower{other}
	}
	creep, _ := a.crept(result.Creep, Regressed)
	return ReasonCreep, finding.Slower{creep}
}

func (c comparison) failing() finding.Failing {
	return finding.Failing{Requests: requestsOf(c.sent), Before: c.found[Errors].baseline, Reference: c.against()}
}

func (c comparison) buffering() finding.Buffering {
	return finding.Buffering{Streamed: c.before.streaming, Wait: c.found[TTFT].change()}
}

func (c comparison) waitCause() (Reason, finding.Clause) {
	wait, tail := c.found[TTFT].change(), c.found[TTFTTail]
	prompt := finding.Change{Before: c.before.inputTokens, Now: c.now.inputTokens}
	answer := finding.Change{Before: c.before.outputTokens, Now: c.now.outputTokens}
	switch {
	case tail.worse && !grew(wait.Before, wait.Now):
		return ReasonTail, finding.Tail{Share: tail.change(), Line: tail.tailLine, Reference: c.against()}
	case grew(prompt.Before, prompt.Now):
		return ReasonLonger, finding.LongerPrompt{Tokens: prompt, Wait: wait}
	case grew(answer.Before, answer.Now) && c.now.streaming > 0 && c.now.streaming < noticeable:
		return ReasonLonger, finding.LongerBurst{Tokens: answer, Wait: wait}
	default:
		return ReasonWait, finding.Wait(wait)
	}
}

// streamCause tells a pause, which raises the mean gap too, from a stream that is slower throughout.
func (c comparison) streamCause(gapFailed bool) (Reason, finding.Clause) {
	gap, stall := c.found[Gap], c.found[Stall]
	outgrewGap := stall.size()-gap.size() > math.Log(2)
	if stall.worse && (outgrewGap || !gapFailed && !gap.worse) {
		return ReasonStall, finding.Stall(stall.change())
	}
	return ReasonGeneration, finding.Generation(gap.change())
}

// first returns the first metric of the table that has the status.
func (c comparison) first(results map[Metric]MetricResult, status Status) (finding.Grew, bool) {
	for _, m := range metric.Table {
		if results[m.Key].Status == status {
			return finding.Grew{Metric: m, Change: c.found[m.Key].change()}, true
		}
	}
	return finding.Grew{}, false
}

// crept is first for the comparison with the first rounds.
func (a attempt) crept(creep map[Metric]MetricResult, status Status) (finding.Creep, bool) {
	growth, ok := cmp.Or(a.creep, &a.comparison).first(creep, status)
	return finding.Creep{Grew: growth, Rounds: FirstRounds}, ok
}
