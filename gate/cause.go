package gate

import (
	"fmt"
	"math"
)

// A client sees in which phase time was lost, never in which component. The
// sentences here offer components only as possibilities.

func (a attempt) regressionCause(result ProbeResult) (Reason, string) {
	failed := func(metric Metric) bool { return result.Metrics[metric].Status == Regressed }
	waitFailed := failed(TTFT) || failed(PathTax) || failed(TTFTTail)
	streamFailed := failed(Gap) || failed(Stall)
	switch {
	case failed(Errors):
		return ReasonErrors, fmt.Sprintf("Requests fail: %s, against %s in %s.",
			failures(a.sent), percent(a.found[Errors].baseline), a.referenceName())
	case waitFailed && a.burst():
		return ReasonBuffering, fmt.Sprintf(
			"The answer now arrives in one burst, as it does behind a buffering proxy: it used to stream for %s, and the wait before the first token grew %s.",
			millis(a.before.streaming), fromTo(a.found[TTFT]))
	case waitFailed && streamFailed:
		reason, wait := a.waitCause()
		_, stream := a.streamCause(failed(Gap))
		return reason, sentence(wait + ", and " + stream)
	case waitFailed:
		reason, wait := a.waitCause()
		return reason, sentence(wait)
	case streamFailed:
		reason, stream := a.streamCause(failed(Gap))
		return reason, sentence(stream)
	default:
		return ReasonCreep, a.creepCause(result.Creep)
	}
}

// sentence completes a clause that starts with a lower-case ASCII letter.
func sentence(clause string) string { return string(clause[0]-'a'+'A') + clause[1:] + "." }

func (c comparison) waitCause() (Reason, string) {
	ttft, tail := c.found[TTFT], c.found[TTFTTail]
	switch {
	case tail.worse && !grew(ttft.baseline, ttft.current):
		return ReasonTail, fmt.Sprintf("some requests wait far longer for the first token: %s took over %s, against %s in %s",
			percent(tail.current), millis(tail.tailLine), percent(tail.baseline), c.referenceName())
	case grew(c.before.inputTokens, c.now.inputTokens):
		return ReasonLonger, fmt.Sprintf("the prompt got longer (%.0f tokens, was %.0f) and the wait before the first token grew %s",
			c.now.inputTokens, c.before.inputTokens, fromTo(ttft))
	case grew(c.before.outputTokens, c.now.outputTokens) && c.now.streaming > 0 && c.now.streaming < noticeable:
		return ReasonLonger, fmt.Sprintf("the answer, which arrives all at once, got longer (%.0f tokens, was %.0f) and the wait for it grew %s",
			c.now.outputTokens, c.before.outputTokens, fromTo(ttft))
	default:
		return ReasonWait, fmt.Sprintf("the wait before the first token grew %s (queue, prefill or transport)", fromTo(ttft))
	}
}

// streamCause tells a pause, which raises the mean gap too, from a stream that is slower throughout.
func (c comparison) streamCause(gapFailed bool) (Reason, string) {
	gap, stall := c.found[Gap], c.found[Stall]
	outgrewGap := stall.size()-gap.size() > math.Log(2)
	if stall.worse && (outgrewGap || !gapFailed && !gap.worse) {
		return ReasonStall, "the stream stalls: its longest pause grew " + fromTo(stall)
	}
	return ReasonGeneration, "generation slowed: the gap between chunks grew " + fromTo(gap)
}

var durationNames = []struct {
	metric Metric
	name   string
}{
	{TTFT, "the wait before the first token"},
	{Gap, "the gap between chunks"},
	{Stall, "the longest pause in the stream"},
}

// crept describes the first metric that has the status against the first rounds.
func (a attempt) crept(creep map[Metric]MetricResult, status Status) (string, bool) {
	for _, subject := range durationNames {
		if creep[subject.metric].Status == status {
			return fmt.Sprintf("%s grew %s since the baseline's first %d rounds",
				subject.name, fromTo(a.creep.found[subject.metric]), firstRounds), true
		}
	}
	return "", false
}

func (a attempt) creepCause(creep map[Metric]MetricResult) string {
	growth, _ := a.crept(creep, Regressed)
	return "Latency has crept up: " + growth + "."
}

func (t trial) rerouteCause(a attempt) string {
	strangers := identityOf(a.rerouted)
	who := quotedList(strangers.names(t.known)) + " answered"
	if answered := count(a.sent, Sample.answered); len(a.rerouted) < answered {
		who += fmt.Sprintf(" %d of %d requests (%s)", len(a.rerouted), answered, percent(float64(len(a.rerouted))/float64(answered)))
	}
	cause := fmt.Sprintf("Another model is answering: %s, where %s has %s", who, a.referenceName(), quotedList(t.known.names(strangers)))
	if t.askedForSameModel() {
		return cause + ", although the requested model is the same."
	}
	return cause + ", and the requested model changed too."
}
