package gate

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// regressed reports whether any of the metrics failed against the reference.
func (j judgement) regressed(keys ...metric.Key) bool {
	return slices.ContainsFunc(keys, func(key metric.Key) bool { return j.metrics[key].Status == Regressed })
}

// regressionCause says what slowed. Failures lead, then the wait, then what comes after the first token.
func (a *attempt) regressionCause(judged judgement) (Reason, finding.Slower) {
	waitFailed := judged.regressed(waitMetrics...)
	switch {
	case judged.regressed(metric.Errors):
		return ReasonErrors, append(finding.Slower{a.failing()}, a.besideFailures(judged)...)
	case waitFailed && a.heldBack():
		return ReasonBuffering, finding.Slower{a.buffering()}
	case waitFailed:
		reason, _ := a.waitCause(judged)
		return reason, a.slowPhases(judged)
	default:
		reason, clause := a.laterCause(judged)
		return reason, finding.Slower{clause}
	}
}

// The metrics of each phase of an answer.
var (
	waitMetrics   = []metric.Key{metric.TTFT, metric.NetTTFT, metric.PathTax, metric.TTFTTail}
	streamMetrics = []metric.Key{metric.Gap, metric.Stall}
)

// slowPhases has a clause for each phase that failed.
func (c comparison) slowPhases(judged judgement) (phases finding.Slower) {
	if judged.regressed(waitMetrics...) {
		_, wait := c.waitCause(judged)
		phases = append(phases, wait)
	}
	if judged.regressed(streamMetrics...) {
		_, stream := c.streamCause(judged)
		phases = append(phases, stream)
	}
	return phases
}

// besideFailures is the first phase that slowed in the answers themselves, and not only by counting the failures as slow.
func (c comparison) besideFailures(judged judgement) finding.Slower {
	phases := c.slowPhases(judged)
	if !grew(c.before.ttft, c.now.ttft) && !grew(c.before.streaming, c.now.streaming) {
		return nil
	}
	return phases[:min(1, len(phases))]
}

// laterCause says what slowed, where the first token came on time.
func (a *attempt) laterCause(judged judgement) (Reason, finding.Clause) {
	fails := judged.regressed
	slowAnswers := finding.SlowAnswers{Share: a.found[metric.SlowAnswers].change(), Reference: a.against()}
	switch {
	case fails(metric.FirstText) && (!fails(metric.Gap) || a.textKeptItsPace()):
		text, wait := a.found[metric.FirstText].change(), a.found[metric.TTFT].change()
		return ReasonWait, finding.LateText{Text: text, Wait: wait, Textless: a.textless()}
	case fails(metric.Gap) && fails(metric.SlowAnswers) && a.fastestKeptTheirPace():
		return ReasonTail, slowAnswers
	case fails(streamMetrics...):
		return a.streamCause(judged)
	case fails(metric.Turn):
		return ReasonWait, finding.SlowerTurn{Turn: a.found[metric.Turn].turn, Wait: a.found[metric.Turn].change()}
	case fails(metric.SlowAnswers) && (!fails(metric.Total) || slowAnswers.Share.Now < most):
		return ReasonTail, slowAnswers
	case fails(metric.Total):
		return a.totalCause()
	}
	if other, ok := a.first(judged.metrics, Regressed); ok {
		return Reason(metric.Of(other.Metric).Reason), other
	}
	creep, _ := a.crept(judged.creep, Regressed)
	return ReasonCreep, creep
}

// fastestKeptTheirPace tells some very slow answers, which raise the typical gap too, from a stream that is slower in nearly all.
func (c comparison) fastestKeptTheirPace() bool {
	const fastest = 1 - finding.NearlyAll
	gap := c.found[metric.Gap].reading
	before, now := stats.Sorted(gap.before.Of(answers(c.reference...))), stats.Sorted(gap.now.Of(answers(c.current)))
	return len(before) > 0 && len(now) > 0 && !grew(stats.Quantile(before, fastest), stats.Quantile(now, fastest))
}

func (c comparison) textless() finding.Textless {
	return finding.Textless{Count: count(c.current, metric.Textless), Answers: count(c.current, metric.Answered)}
}

// totalCause tells an end that comes late from an answer that is longer, or streams for longer.
func (c comparison) totalCause() (Reason, finding.Clause) {
	total := c.found[metric.Total].change()
	lingering := finding.Change{Before: c.before.lingering(), Now: c.now.lingering()}
	if lingering.Now-lingering.Before >= most*(total.Now-total.Before) {
		return ReasonGeneration, finding.LateEnd{Total: total, Lingering: lingering}
	}
	if c.lengthRatio() >= markedly && c.found[metric.Total].size() < c.found[metric.Total].least {
		return ReasonLonger, finding.LongerAnswer{Factor: c.lengthRatio(), Total: total}
	}
	return ReasonGeneration, finding.Whole(total)
}

func (c comparison) failing() finding.Failing {
	failing := finding.Failing{Requests: requestsOf(c.sent), Before: c.found[metric.Errors].baseline, Reference: c.against()}
	if pooled := c.found[metric.Errors].pooled; pooled != nil {
		failing.AllFailed, failing.All = pooled.events, pooled.requests
	}
	return failing
}

func (c comparison) buffering() finding.Buffering {
	return finding.Buffering{Streamed: c.before.streaming, Wait: c.found[metric.TTFT].change(), Batches: !c.burst()}
}

func (c comparison) waitCause(judged judgement) (Reason, finding.Clause) {
	wait, typical, tail := c.found[metric.TTFT].change(), c.found[metric.TTFT].adjusted, c.found[metric.TTFTTail]
	prompt := finding.Change{Before: c.before.inputTokens, Now: c.now.inputTokens}
	answer := finding.Change{Before: c.before.outputTokens, Now: c.now.outputTokens}
	cache, lostCache := c.lostCache()
	switch {
	case judged.regressed(metric.NetTTFT) && !judged.regressed(metric.TTFT):
		return ReasonWait, finding.Grew{Metric: metric.NetTTFT, Change: c.found[metric.NetTTFT].change()}
	case tail.worse && tail.current <= finding.NearlyAll && !grew(typical.Before, typical.Now):
		return ReasonTail, finding.Tail{Share: tail.change(), Line: tail.tailLine, Reference: c.against()}
	case lostCache:
		return ReasonCache, cache
	case grew(prompt.Before, prompt.Now):
		return ReasonLonger, finding.LongerPrompt{Tokens: prompt, Wait: wait}
	case grew(answer.Before, answer.Now) && c.now.streaming > 0 && c.now.streaming < noticeable:
		return ReasonLonger, finding.LongerBurst{Tokens: answer, Wait: wait}
	default:
		return ReasonWait, finding.Wait(wait)
	}
}

// StallOutgrewGap reports whether the longest pause grew by a factor that the mean gap's does not account for.
func StallOutgrewGap(stall, gap float64) bool { return stall > doubled*gap }

// streamCause tells a pause, which raises the mean gap too, from a stream that is slower throughout.
func (c comparison) streamCause(judged judgement) (Reason, finding.Clause) {
	gap, stall := c.found[metric.Gap], c.found[metric.Stall]
	outgrewGap := StallOutgrewGap(stall.change().Now/stall.change().Before, exp(gap.size()))
	if stall.worse && (outgrewGap || !judged.regressed(metric.Gap) && !gap.worse) {
		return ReasonStall, finding.Stall(stall.change())
	}
	if c.chunkGrowth() != 1 {
		return ReasonGeneration, finding.PerToken{Measured: gap.change(), Adjusted: gap.adjusted.Now}
	}
	return ReasonGeneration, finding.Generation(gap.change())
}

// first returns the first metric of the table that has the status.
func (c comparison) first(results map[metric.Key]MetricResult, status Status) (finding.Grew, bool) {
	for _, m := range metric.Table {
		if results[m.Key].Status == status && results[m.Key].Repeats == "" {
			return finding.Grew{Metric: m.Key, Change: c.found[m.Key].change()}, true
		}
	}
	return finding.Grew{}, false
}

// crept is first for the comparison with the first rounds.
func (a *attempt) crept(creep map[metric.Key]MetricResult, status Status) (finding.Creep, bool) {
	growth, ok := cmp.Or(a.creep, &a.comparison).first(creep, status)
	return finding.Creep{Grew: growth, Rounds: FirstRounds}, ok
}
