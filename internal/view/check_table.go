package view

import (
	"cmp"
	"fmt"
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

func metricsWith(metrics map[metric.Key]gate.MetricResult, statuses ...gate.Status) []metric.Metric {
	return slices.DeleteFunc(slices.Clone(metric.Table), func(look metric.Metric) bool {
		return !slices.Contains(statuses, metrics[look.Key].Status)
	})
}

// ownMetricsWith leaves out the metrics that only repeat another.
func ownMetricsWith(metrics map[metric.Key]gate.MetricResult, statuses ...gate.Status) []metric.Metric {
	return slices.DeleteFunc(metricsWith(metrics, statuses...), func(look metric.Metric) bool { return metrics[look.Key].Repeats != "" })
}

// shownMetrics are those against the baseline's first rounds where a slow creep is the finding.
func (p judged) shownMetrics() map[metric.Key]gate.MetricResult {
	if p.Reason == gate.ReasonCreep {
		return p.Creep
	}
	return p.Metrics
}

// leadMetric is the one that says most about the probe.
func (p judged) leadMetric() metric.Metric {
	for _, status := range []gate.Status{gate.Regressed, gate.Suspect, gate.Improved} {
		if found := ownMetricsWith(p.shownMetrics(), status); len(found) > 0 {
			return found[max(slices.IndexFunc(found, func(m metric.Metric) bool { return m.Reason == string(p.Reason) }), 0)]
		}
	}
	return metric.Of(metric.TTFT)
}

// mainTable has a row for each probe, and one for each limit.
func (c Check) mainTable(probes []judged) render.Table {
	table := render.Table{Header: metricHeader(probes)}
	open := probes[:min(len(probes), mostOpenProbes)]
	if slices.ContainsFunc(probes, func(p judged) bool { return p.Verdict != gate.Inconclusive }) {
		for _, probe := range open {
			table.Rows = append(table.Rows, probe.mainRow())
		}
		if rest := probes[len(open):]; len(rest) > 0 {
			table.AddRow(words.Count(len(rest))+" more", "", "", "", "", verdictTally(rest))
		}
	}
	table.Rows = slices.Concat(table.Rows, c.goodputRows(), c.limitRows())
	return table
}

func metricHeader(probes []judged) []string {
	before := "Baseline"
	if slices.ContainsFunc(probes, func(p judged) bool { return p.input.Against != nil }) {
		before = "Before"
	}
	return []string{"Probe", "Measure", before, "Now", "Change (95% interval)", "Result"}
}

func (p judged) mainRow() render.Row {
	look := p.leadMetric()
	label := look.Label
	if p.Reason == gate.ReasonCreep {
		label += sinceFirstRounds
	}
	row := p.metricRow(label, look, p.shownMetrics()[look.Key])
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
		change = fmt.Sprintf("%s (%s to %s)", words.Change(result.Ratio), words.Change(result.CI[0]), words.Change(result.CI[1]))
	}
	tone, status := toneOfStatus[result.Status], statusWords(result.Status)
	if !p.gated() && look.Key != metric.Errors {
		tone, status = render.Neutral, notJudged
	}
	return render.Row{Tone: tone, Cells: []string{name, label, look.Format(result.Baseline), look.Format(result.Current), change, status}}
}

// gated is false after a reroute that left too few answers from the baseline's model.
func (p judged) gated() bool { return p.Metrics[metric.TTFT].Detectable > 0 }
