package view

import (
	"fmt"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// blamesApp reports whether the cause says what a change did to a served app, which then makes the headline.
func (p judged) blamesApp() bool {
	return p.Verdict == gate.Regression && p.Where == gate.InApp && p.Reason != gate.ReasonCreep
}

// appChange is that cause as a clause, or "".
func (p judged) appChange() string {
	if slower, isSlowdown := p.Cause.Finding.(finding.Slower); isSlowdown && p.blamesApp() {
		return slower.Clauses()
	}
	return ""
}

// appRows go under a probe's row of the main table: the app's own time, and what else of it changed.
func (p judged) appRows() (rows []render.Row) {
	if !measured(p.Metrics[metric.OwnTime]) {
		return nil
	}
	for _, look := range metric.Table {
		result := p.Metrics[look.Key]
		if look.OfApp && look.Key != p.Lead && (look.Key == metric.OwnTime || changed(result.Status)) {
			row := p.metricRow(look.Label, look, result)
			row.Cells[0] = ""
			rows = append(append(rows, row), adjustedRows(look, result)...)
		}
	}
	return rows
}

// waterfall draws where the gravest probe's time went, if the app is at fault for a wait.
func (p judged) waterfall() string {
	if !p.blamesApp() {
		return ""
	}
	waterfall := waterfallOf(p.round.AttemptOf(p.Input.Key, p.SecondCounted))
	if len(waterfall.Groups) == 0 {
		return ""
	}
	return waterfall.Text()
}

var adviceOfApp = map[gate.Reason]string{
	gate.ReasonOwnTime: "Look at what the app does before it calls the model, or before it passes the first text on: " +
		"retrieval, a query, an auth step or a new middleware.",
	gate.ReasonModelCall: "If the answer does not need the added call, start it beside the answer or after it, and do not await it first.",
	gate.ReasonBuffering: "Ask the model for a stream, and pass each part on as it comes. Look for an await of the whole text, " +
		"or for a middleware that buffers or compresses the response.",
	gate.ReasonCache: "Move what changes between requests, such as a time, an ID or the order of the tools, to the end of the prompt. " +
		"With Anthropic, also see that the `cache_control` mark is still set.",
	gate.ReasonHangUp: "Cancel the model call when the client's connection closes, by passing on its abort signal or its context. " +
		"If the app is meant to finish the answer, set `hang_up = false` in `[upstream]`.",
	gate.ReasonGeneration: "Look for work that the app does on each chunk or after the last, such as a guardrail, a logger or a smoother.",
	gate.ReasonStall:      "Look for what makes the app pause in mid-answer: a tool, a guardrail, or work that blocks its event loop.",
	gate.ReasonWait:       "Look at what the app now asks of the model before the first text: a longer call, or a longer answer to one.",
}

func (p judged) appAdvice() string {
	if !p.blamesApp() {
		return ""
	}
	return adviceOfApp[p.Reason]
}

// upstreamNotes say what stood behind the app, and what it could not tell.
func (c Check) upstreamNotes() (notes []string) {
	var scripted, unmatched, seen int
	for _, round := range c.Rounds() {
		for i := range round.Rows {
			row := &round.Rows[i]
			if row.Upstream == "" {
				continue
			}
			seen++
			if row.Upstream == ledger.UpstreamScripted {
				scripted++
			}
			if row.CallsUnmatched {
				unmatched++
			}
		}
	}
	if scripted > 0 {
		notes = append(notes, "The model was scripted, so the timings show what the app does, and say nothing of a real model.")
	}
	if unmatched > 0 {
		notes = append(notes, fmt.Sprintf("The model calls of %s of %s were not matched to them, since the requests overlapped. "+
			"These have no own time and no counts. To match them, have the app pass the `traceparent` header on to the model.",
			words.Count(unmatched), words.Plural(seen, "request")))
	}
	return notes
}
