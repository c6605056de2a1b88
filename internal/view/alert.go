package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

const windowLayout = time.DateTime

// Alert is the result of the alert command.
type Alert budget.Alert

// Document lays the alert out.
func (a Alert) Document() render.Document {
	alert := budget.Alert(a)
	document := render.Document{Tone: render.Good, Headline: alertHeadline(alert)}
	if alert.Fired {
		document.Tone = render.Bad
	}
	document.Add(windowTable(alert), alertFigure(alert))
	if alert.Fired && len(alert.Stages) > 0 {
		document.Add(render.Heading("Stages in the windows that fired"), stageTable(alert.Attribution, alert.Percentile))
		document.Add(whoActs(alert.Attribution, alert.Percentile, true)...)
	}
	document.Add(render.Paragraph("Notes:"), alertNotes(alert))
	return document
}

func alertHeadline(alert budget.Alert) string {
	figure, target := "TTFT "+percentileName(alert.Percentile), "the target of "+words.Millis(alert.Target)
	streak := alert.Streak
	switch {
	case streak == nil:
		return fmt.Sprintf("No alert: %s was within %s in every window.", figure, target)
	case alert.Fired && 2*streak.Failed > streak.Requests:
		return fmt.Sprintf("Alert fired: %s of %s failed in %s.",
			words.Count(streak.Failed), words.Plural(streak.Requests, "request"), words.Plural(streak.Windows, "consecutive window"))
	case !alert.Fired && 2*streak.Failed > streak.Requests:
		return fmt.Sprintf("Requests fail: %s of %s in %s. That is too short or too few for the alert to fire.",
			words.Count(streak.Failed), words.Plural(streak.Requests, "request"), words.Plural(streak.Windows, "consecutive window"))
	}
	windows, requests := words.Plural(streak.Windows, "consecutive window"), words.Plural(streak.Requests, "request")
	switch {
	case alert.Fired:
		return fmt.Sprintf("Alert fired: %s was over %s in %s (%s).%s",
			figure, target, windows, requests, largestOverrun(alert.Attribution))
	case streak.Windows < alert.Consecutive:
		return fmt.Sprintf("No alert: %s was over %s in at most %s, and the alert needs %d.", figure, target, windows, alert.Consecutive)
	default:
		return fmt.Sprintf("No alert: %s was over %s in %s, but they hold %s and the alert needs %s.",
			figure, target, windows, requests, words.Count(alert.MinRequests))
	}
}

// windowTable shows the windows up to just after the streak, or else the latest.
func windowTable(alert budget.Alert) render.Table {
	const most = 12
	windows := alert.Windows
	if streak := alert.Streak; streak != nil {
		last := slices.IndexFunc(windows, func(window budget.Window) bool { return window.End.Equal(streak.End) })
		windows = windows[:min(len(windows), max(last+3, most))]
	}
	windows = windows[max(len(windows)-most, 0):]

	table := render.Table{Header: []string{"window from (UTC)", "requests", "p50", percentileName(alert.Percentile), "status"}}
	for i, window := range windows {
		if i > 0 && !windows[i-1].End.Equal(window.Start) {
			table.AddRow(windows[i-1].End.Format(windowLayout), "0", words.Missing, words.Missing, "empty")
		}
		tone, status := render.Neutral, string(budget.Within)
		if window.Firing {
			tone, status = render.Bad, "over, firing"
		} else if window.Over {
			tone, status = render.Warning, string(budget.Over)
		}
		if window.Failed > 0 {
			status += ", " + words.Count(window.Failed) + " more failed"
		}
		table.Rows = append(table.Rows, render.Row{Tone: tone, Cells: []string{
			window.Start.Format(windowLayout), words.Count(window.Requests), budgetMillis(window.TTFT.P50), budgetMillis(window.TTFT.At), status,
		}})
	}
	return table
}

func alertNotes(alert budget.Alert) render.List {
	notes := render.List{fmt.Sprintf("The alert fires when %s of %s are over the target and hold at least %s together. The rows cover %s.",
		words.Plural(alert.Consecutive, "consecutive window"), windowLength(alert.WindowSeconds),
		words.Plural(alert.MinRequests, "request"), words.Plural(len(alert.Windows), "window"))}
	if alert.Fired && !alert.Streak.Ongoing {
		notes = append(notes, "The streak ended at "+alert.Streak.End.Format(windowLayout)+" UTC. Use `--since` to look only at recent windows.")
	}
	if alert.WithoutTime > 0 {
		notes = append(notes, "Left out "+words.Plural(alert.WithoutTime, "request")+" without a time.")
	}
	return append(notes, coverageNotes(alert.Coverage)...)
}

func windowLength(seconds float64) string {
	if minutes := seconds / 60; minutes == float64(int(minutes)) {
		return words.Plural(int(minutes), "minute")
	}
	return fmt.Sprintf("%g s", seconds)
}
