package view

import (
	"fmt"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

var toneOfStatus = map[gate.Status]render.Tone{gate.Regressed: render.Bad, gate.Suspect: render.Warning, gate.Improved: render.Good}

func metricsWith(metrics map[gate.Metric]gate.MetricResult, statuses ...gate.Status) []metric.Metric {
	return slices.DeleteFunc(slices.Clone(metric.Table), func(look metric.Metric) bool {
		return !slices.Contains(statuses, metrics[look.Key].Status)
	})
}

func changed(status gate.Status) bool {
	_, hasTone := toneOfStatus[status]
	return hasTone
}

// mainTable holds the figures that a reader needs: the usual ones, and any that moved.
func (c Check) mainTable(probes []judged) render.Table {
	return c.metricTable(probes, func(probe judged) []render.Row {
		var rows []render.Row
		for _, look := range metric.Table {
			if probe.worthARow(look) {
				rows = append(rows, probe.metricRow(look.Label, look, probe.Metrics[look.Key]))
			}
		}
		for _, look := range metricsWith(probe.Creep, gate.Regressed, gate.Suspect) {
			rows = append(rows, probe.metricRow(look.Label+" since the first rounds", look, probe.Creep[look.Key]))
		}
		if alarms := metricsWith(probe.FirstAttempt, gate.Regressed); len(alarms) > 0 {
			look := alarms[0]
			row := probe.metricRow(look.Label+", first attempt", look, probe.FirstAttempt[look.Key])
			row.Tone, row.Cells[len(row.Cells)-1] = render.Neutral, "re-run"
			rows = append(rows, row)
		}
		if len(rows) == 0 {
			return nil
		}
		return append(rows, c.coldRows(probe)...)
	})
}

func (p judged) worthARow(look metric.Metric) bool {
	status := p.Metrics[look.Key].Status
	if look.Key == gate.TTFTTail && p.Reason != gate.ReasonTail && status == p.Metrics[gate.TTFT].Status {
		return false // The tail moves with the centre, and says nothing new.
	}
	return changed(status) || look.Key == gate.TTFT && status != gate.Unmeasured
}

func (c Check) metricTable(probes []judged, rowsOf func(judged) []render.Row, extraColumns ...string) render.Table {
	table := render.Table{Header: append([]string{"Metric", "Baseline", "Now", "Change (95% interval)", "Status"}, extraColumns...)}
	if c.Round.Paired() {
		table.Header[1], table.Header[2] = "Base", "Head"
	}
	several := len(c.Result.Probes) > 1
	if several {
		table.Header = slices.Insert(table.Header, 0, "Probe")
	}
	for _, probe := range probes {
		name := safe.Code(probe.Name)
		for _, row := range rowsOf(probe) {
			if several {
				row.Cells = slices.Insert(row.Cells, 0, name)
				name = ""
			}
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

func (p judged) metricRow(label string, look metric.Metric, result gate.MetricResult) render.Row {
	if result.Status == gate.Unmeasured {
		return render.Row{Cells: []string{label, words.Missing, words.Missing, words.Missing, string(result.Status)}}
	}
	change := fmt.Sprintf("%+.0f points", (result.Current-result.Baseline)*100)
	if result.Ratio > 0 {
		change = fmt.Sprintf("%s (%s to %s)", words.Change(result.Ratio), words.Change(result.CI[0]), words.Change(result.CI[1]))
	}
	row := render.Row{
		Tone:  toneOfStatus[result.Status],
		Cells: []string{label, look.Format(result.Baseline), look.Format(result.Current), change, string(result.Status)},
	}
	if !p.gated() {
		row.Tone, row.Cells[len(row.Cells)-1] = render.Neutral, "not gated"
	}
	return row
}

// gated is false after a reroute that left too few answers from the baseline's model.
func (p judged) gated() bool { return p.Metrics[gate.TTFT].Detectable > 0 }

func (c Check) coldRows(probe judged) []render.Row {
	base, head := math.NaN(), math.NaN()
	for i := range c.Round.Rows {
		switch row := &c.Round.Rows[i]; {
		case !row.Cold || !row.OK || row.Attempt >= ledger.ConfirmationAttempt || row.ProbeKey() != probe.Name:
		case row.Arm == ledger.ArmBase:
			base = row.TTFT.Value
		default:
			head = row.TTFT.Value
		}
	}
	if math.IsNaN(head) {
		return nil
	}
	return []render.Row{{Cells: []string{"TTFT of the cold run", words.Millis(base), words.Millis(head), words.Missing, "not gated"}}}
}

// details folds away every metric of every probe, with what the test could see.
func (c Check) details(probes []judged) []render.Block {
	table := c.metricTable(probes, func(probe judged) []render.Row {
		if probe.Verdict == gate.Inconclusive {
			return nil
		}
		rows := probe.detailRows("", probe.Metrics)
		rows = append(rows, probe.detailRows(" since the first rounds", probe.Creep)...)
		return append(rows, probe.detailRows(", first attempt", probe.FirstAttempt)...)
	}, "p", "Detectable")
	if len(table.Rows) == 0 {
		return nil
	}
	return []render.Block{render.Details{Summary: "All metrics", Blocks: []render.Block{table, render.Paragraph(
		"Path tax is the share of the wait spent before the first token. Suspect is large but not significant, and does not fail. " +
			"Detectable is the smallest slowdown that this check would catch four times in five.")}}}
}

func (p judged) detailRows(suffix string, metrics map[gate.Metric]gate.MetricResult) []render.Row {
	var rows []render.Row
	for _, look := range metric.Table {
		result, present := metrics[look.Key]
		if !present {
			continue
		}
		pValue, detectable := words.Missing, words.Missing
		if result.Status != gate.Unmeasured {
			pValue = probability(result.P)
		}
		if result.Detectable > 0 {
			detectable = words.Change(result.Detectable)
		}
		row := p.metricRow(look.Label+suffix, look, result)
		row.Cells = append(row.Cells, pValue, detectable)
		rows = append(rows, row)
	}
	return rows
}

func probability(p float64) string {
	const least = 0.0001
	if p < least {
		return fmt.Sprintf("< %v", least)
	}
	return fmt.Sprintf("%.2g", p)
}
