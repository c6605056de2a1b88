package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/budget"
)

const windowLayout = time.DateTime

// Alert lays out the result of the alert command.
func Alert(alert budget.Alert) Document {
	document := Document{Tone: Good, Headline: alertHeadline(alert)}
	if alert.Fired {
		document.Tone = Bad
	}
	document.Add(windowTable(alert), alertFigure(alert))
	if alert.Fired && len(alert.Stages) > 0 {
		document.Add(Heading("Stages in the windows that fired"), stageTable(alert.Attribution, alert.Percentile))
		document.Add(whoActs(alert.Attribution, alert.Percentile, true)...)
	}
	document.Add(Paragraph("Notes:"), alertNotes(alert))
	return document
}

func alertHeadline(alert budget.Alert) string {
	figure, target := "TTFT "+percentileName(alert.Percentile), "the target of "+Millis(alert.Target)
	streak := alert.Streak
	switch {
	case streak == nil:
		return fmt.Sprintf("No alert: %s was within %s in every window.", figure, target)
	case alert.Fired:
		return fmt.Sprintf("Alert fired: %s was over %s in %s (%s).%s",
			figure, target, Plural(streak.Windows, "consecutive window"), Plural(streak.Requests, "request"), largestOverrun(alert.Attribution))
	case streak.Windows < alert.Consecutive:
		return fmt.Sprintf("No alert: %s was over %s in at most %s, and it takes %d.", figure, target, Plural(streak.Windows, "consecutive window"), alert.Consecutive)
	default:
		return fmt.Sprintf("No alert: %s was over %s in %s, but they hold %s and it takes %s.",
			figure, target, Plural(streak.Windows, "consecutive window"), Plural(streak.Requests, "request"), Count(alert.MinRequests))
	}
}

// windowTable shows the windows up to just after the streak, or else the latest.
func windowTable(alert budget.Alert) Table {
	const most = 12
	windows := alert.Windows
	if streak := alert.Streak; streak != nil {
		last := slices.IndexFunc(windows, func(window budget.Window) bool { return window.End.Equal(streak.End) })
		windows = windows[:min(len(windows), max(last+3, most))]
	}
	windows = windows[max(len(windows)-most, 0):]

	table := Table{Header: []string{"window from (UTC)", "requests", "p50", percentileName(alert.Percentile), "status"}}
	for i, window := range windows {
		if i > 0 && !windows[i-1].End.Equal(window.Start) {
			table.AddRow(windows[i-1].End.Format(windowLayout), "0", missing, missing, "empty")
		}
		tone, status := Neutral, string(budget.Within)
		if window.Firing {
			tone, status = Bad, "over, firing"
		} else if window.Over {
			tone, status = Warning, string(budget.Over)
		}
		table.Rows = append(table.Rows, Row{Tone: tone, Cells: []string{
			window.Start.Format(windowLayout), Count(window.Requests), budgetMillis(window.TTFT.P50), budgetMillis(window.TTFT.At), status,
		}})
	}
	return table
}

func alertNotes(alert budget.Alert) List {
	notes := List{fmt.Sprintf("The rule: %s of %s over the target, with at least %s together. It was tried on %s.",
		Plural(alert.Consecutive, "consecutive window"), windowLength(alert.WindowSeconds), Plural(alert.MinRequests, "request"), Plural(len(alert.Windows), "window"))}
	if alert.Fired && !alert.Streak.Ongoing {
		notes = append(notes, "The streak ended at "+alert.Streak.End.Format(windowLayout)+" UTC. Use `--since` to look only at recent windows.")
	}
	if alert.WithoutTime > 0 {
		notes = append(notes, "Left out "+Plural(alert.WithoutTime, "request")+" without a time.")
	}
	return append(notes, coverageNotes(alert.Coverage)...)
}

func windowLength(seconds float64) string {
	if minutes := seconds / 60; minutes == float64(int(minutes)) {
		return Plural(int(minutes), "minute")
	}
	return fmt.Sprintf("%g s", seconds)
}
