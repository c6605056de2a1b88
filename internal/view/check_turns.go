package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/words"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// whichTurns says which part of a conversation got worse, where the other part passed.
func (c Check) whichTurns(p judged) string {
	otherPassed := slices.ContainsFunc(c.Probes, func(other gate.ProbeResult) bool {
		return other.Verdict == gate.Pass && other.Input.Tag == p.Input.Tag && turns.Probe(other.Input.Key) == turns.Probe(p.Input.Key)
	})
	switch {
	case !otherPassed || p.Verdict != gate.Regression:
		return ""
	case turns.IsLater(p.Input.Key):
		return "Only the later turns of the conversation got worse, and its first turn passed."
	}
	return "Only the first turn of the conversation got worse, and its later turns passed."
}

// whichUsers says that a later first token is that of the worst off among several users, and how the best off fared.
func (p judged) whichUsers() string {
	if p.Metrics[metric.TTFT].Status != gate.Regressed || turns.IsLater(p.Input.Key) {
		return ""
	}
	users := 0
	var quickest []float64
	for _, run := range p.Counted.Samples {
		if waits := metric.Wait.Of(run.Requests); len(waits) > 1 {
			users, quickest = max(users, len(waits)), append(quickest, slices.Min(waits))
		}
	}
	if users == 0 {
		return ""
	}
	return fmt.Sprintf("That is the wait of the slowest of %d users at once, and the quickest waits %s.",
		users, words.Millis(stats.Median(quickest)))
}
