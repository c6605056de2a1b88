package view

import (
	"fmt"
	"math"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
)

// countRows has a row for each count that both sides know and that is wanted.
func (p judged) countRows(wanted func(metric.Metric, gate.Count) bool, moreCells ...string) (rows []render.Row) {
	for _, look := range metric.Counts {
		if count, known := p.Counts[look.Key]; known && wanted(look, count) {
			cells := []string{"", look.Label, look.Format(count.Baseline), look.Format(count.Current), countChange(look, count), ""}
			rows = append(rows, render.Row{Cells: append(cells, moreCells...)})
		}
	}
	return rows
}

// showsCount picks the counts of the main table. Where a served app regressed, those that held are evidence too.
func (p judged) showsCount(look metric.Metric, count gate.Count) bool {
	return moved(look, count) || p.Verdict == gate.Regression && measured(p.Metrics[metric.OwnTime]) && look.Key != metric.Steps
}

func anyCount(metric.Metric, gate.Count) bool { return true }

// moved leaves out the few percent by which live answers and their prompts always differ.
func moved(look metric.Metric, count gate.Count) bool {
	const least = 0.05
	by := math.Abs(count.Current - count.Baseline)
	if look.IsShare {
		return by >= least
	}
	return by >= least*count.Baseline && look.Format(count.Baseline) != look.Format(count.Current)
}

// countChange calls a count the same where it moved by less than the table would show.
func countChange(look metric.Metric, count gate.Count) string {
	const least = 0.01
	switch rise := count.Current - count.Baseline; {
	case look.IsShare && math.Abs(rise) >= least:
		return fmt.Sprintf("%+.0f points", 100*rise)
	case look.IsShare, math.Abs(rise) <= least*count.Baseline:
		return "same"
	case rise < 0:
		return "-" + look.Format(-rise)
	default:
		return "+" + look.Format(rise)
	}
}
