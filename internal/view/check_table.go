package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

var toneOfStatus = map[gate.Status]render.Tone{gate.Regressed: render.Bad, gate.Suspect: render.Warning, gate.Improved: render.Good}

func changed(status gate.Status) bool {
	_, hasTone := toneOfStatus[status]
	return hasTone
}

// notJudged is the status of a figure that is shown and cannot fail.
const notJudged = "not judged"

func statusWords(status gate.Status) string {
	if status == gate.Suspect {
		return "could be noise"
	}
	return string(status)
}

// mainTable has a row for each probe, and one for each limit.
func (c Check) mainTable(probes []judged) render.Table {
	table := render.Table{Header: metricHeader(probes)}
	open := probes[:min(len(probes), mostOpenProbes)]
	if slices.ContainsFunc(probes, func(p judged) bool { return p.Verdict != gate.Inconclusive }) {
		for _, probe := range open {
			table.Rows = append(table.Rows, probe.mainRow())
			if lead := probe.Shown()[probe.Lead]; changed(lead.Status) {
				table.Rows = append(table.Rows, adjustedRows(metric.Of(probe.Lead), lead)...)
			}
			table.Rows = slices.Concat(table.Rows, probe.appRows(), probe.countRows(probe.showsCount))
		}
		if rest := probes[len(open):]; len(rest) > 0 {
			table.AddRow(words.Count(len(rest))+" more", "", "", "", "", verdictTally(rest))
		}
	}
	table.Rows = slices.Concat(table.Rows, c.goodputRows(), c.limitRows())
	return table
}

func metricHeader(probes []judged) []string {
	return []string{"Probe", "Measure", referenceLabel(probes), "Now", "Change (95% interval)", "Result"}
}

func referenceLabel(probes []judged) string {
	if slices.ContainsFunc(probes, func(p judged) bool { return p.Input.Against != nil }) {
		return "Before"
	}
	return "Baseline"
}

func (p judged) mainRow() render.Row {
	look := metric.Of(p.Lead)
	label := look.Label
	if p.Reason == gate.ReasonCreep {
		label += sinceFirstRounds
	}
	row := p.metricRow(label, look, p.Shown()[look.Key])
	switch status := &row.Cells[len(row.Cells)-1]; {
	case p.Verdict == gate.Inconclusive:
		row.Tone, *status = render.Warning, string(p.Verdict)
	case p.edit != nil && p.edit.Accepted:
		row.Tone, *status = render.Warning, "accepted"
	case p.Verdict == gate.Reroute:
		row.Tone, *status = render.Warning, string(p.Verdict)+", "+*status
	}
	return row
}

const sinceFirstRounds = " since the first rounds"

func (p judged) metricRow(label string, look metric.Metric, result gate.MetricResult) render.Row {
	name := safe.Code(p.Name)
	if status := cmp.Or(result.Status, gate.Unmeasured); status == gate.Unmeasured {
		return render.Row{Cells: []string{name, label, words.Missing, words.Missing, words.Missing, string(status)}}
	}
	change := fmt.Sprintf("%+.0f points", (result.Current-result.Baseline)*100)
	if result.Ratio > 0 {
		change = changeWithInterval(result.Ratio, result.CI)
	}
	tone, status := toneOfStatus[result.Status], statusWords(result.Status)
	if !p.Gated && look.Key != metric.Errors {
		tone, status = render.Neutral, notJudged
	}
	return render.Row{Tone: tone, Cells: []string{name, label, look.Format(result.Baseline), look.Format(result.Current), change, status}}
}

func changeWithInterval(ratio float64, interval [2]float64) string {
	return fmt.Sprintf("%s (%s to %s)", words.Change(ratio), words.Change(interval[0]), words.Change(interval[1]))
}

// adjustedRows has a row for a metric's figures with its allowances, where they differ from the measured ones above it.
func adjustedRows(look metric.Metric, result gate.MetricResult, moreCells ...string) []render.Row {
	adjusted := result.Adjusted
	if !allowanceShows(result) {
		return nil
	}
	cells := []string{
		"", look.Label + ", adjusted", look.Format(adjusted.Baseline), look.Format(adjusted.Current),
		changeWithInterval(adjusted.Ratio, adjusted.CI), words.Missing,
	}
	return []render.Row{{Cells: append(cells, moreCells...)}}
}

const adjustedMeaning = "An adjusted figure allows for the length of the answer, the size of its chunks " +
	"and the mix of prompts or models, or for time that an app saves on its model calls, " +
	"and counts a failed request as the slowest. It excuses no wait that has doubled. All other figures are as measured."

func (p judged) hasAdjusted() bool {
	return slices.ContainsFunc(metric.Table, func(m metric.Metric) bool { return allowanceShows(p.Metrics[m.Key]) })
}

// allowanceShows leaves out the few percent by which answers always differ in length.
func allowanceShows(result gate.MetricResult) bool {
	const least = 0.05
	return result.Adjusted != nil && math.Abs(result.Ratio/result.Adjusted.Ratio-1) >= least
}
