package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// goodputRows have no status of their own: whatever lowers goodput is tested in another row.
func (c Check) goodputRows() []render.Row {
	rows := make([]render.Row, len(c.Goodput))
	for i, goodput := range c.Goodput {
		rows[i].Cells = slices.Concat([]string{c.scope(goodput.Probes), "Goodput"}, goodputCells(goodput),
			[]string{fmt.Sprintf("%s of %s good", words.Count(goodput.Good), words.Count(goodput.Requests))})
	}
	return rows
}

// goodputCells are the figure before, the figure now, and the change.
func goodputCells(goodput gate.Goodput) []string {
	if goodput.Baseline == nil {
		return []string{words.Missing, words.PerSecond(goodput.Current), words.Missing}
	}
	return []string{words.PerSecond(*goodput.Baseline), words.PerSecond(goodput.Current), changeCell(*goodput.Baseline, goodput.Current)}
}

func (c Check) goodputBlocks() []render.Block {
	if len(c.Goodput) == 0 {
		return nil
	}
	return []render.Block{render.Paragraph(goodputMeaning(c.Goodput[0]))}
}

func goodputMeaning(goodput gate.Goodput) string {
	var targets []string
	if goodput.TTFT > 0 {
		targets = append(targets, "the first token within "+words.Millis(goodput.TTFT))
	}
	if goodput.Gap > 0 {
		targets = append(targets, "a mean gap between chunks within "+words.Millis(goodput.Gap))
	}
	meaning := "Goodput is the requests a second that were answered in full"
	if len(targets) == 0 {
		return meaning + "."
	}
	return meaning + ", with " + strings.Join(targets, " and ") + "."
}

func goodputSentence(held gate.LimitResult, scope string) string {
	return fmt.Sprintf("In %s, goodput was %s, and the limit asks for at least %s.",
		scope, words.PerSecond(*held.Figure), words.PerSecond(held.Min))
}

func targetSentence(held gate.LimitResult, scope string) string {
	look, failures := metric.Of(held.Metric), ""
	if held.Metric == metric.TTFT {
		failures = ", or the request failed,"
	}
	return fmt.Sprintf("In %s, %s was over %s%s on %s of %s, and the target of `[load]` allows %s.",
		scope, look.Subject, look.Format(held.Max), failures, words.Count(held.Over), words.Plural(held.N, "request"),
		words.Percent(1-held.Percentile/100))
}

const (
	roomAdvice          = "Look at what the server can take at once: its slots, replicas and batch size, and other traffic on it."
	waitUnderLoadAdvice = roomAdvice + " A check without load shows whether one request alone is slower too."
)

// loadAdvice takes the place of the advice for one request at a time, where a full server explains the finding.
func (p judged) loadAdvice() string {
	switch {
	case !p.Input.Current.UnderLoad() || p.Verdict != gate.Regression:
		return ""
	case p.Reason == gate.ReasonErrors:
		return "Look at why the server turns requests away under this load: a lower quota, a shorter queue or fewer replicas. " +
			"The ledger has each one's status and trace ID."
	case p.Reason == gate.ReasonWait, p.Reason == gate.ReasonTail:
		return waitUnderLoadAdvice
	default:
		return ""
	}
}
