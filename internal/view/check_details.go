package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// details folds away every metric of every probe, and the remaining notes. A page has room to say what our words mean.
func (c Check) details(probes []judged, notes []string, page bool) []render.Block {
	table := render.Table{Header: append(metricHeader(probes), "p", "Detectable")}
	for _, probe := range probes {
		if probe.Verdict == gate.Inconclusive {
			continue
		}
		rows := slices.Concat(probe.detailRows("", probe.Metrics), probe.countRows(anyCount, words.Missing, words.Missing),
			probe.detailRows(sinceFirstRounds, probe.Creep), probe.detailRows(", first attempt", probe.FirstAttempt), probe.coldRows())
		for i := 1; i < len(rows); i++ {
			rows[i].Cells[0] = ""
		}
		table.Rows = append(table.Rows, rows...)
	}
	var blocks []render.Block
	if len(notes) > 0 {
		blocks = append(blocks, render.List(notes))
	}
	if len(table.Rows) > 0 {
		blocks = slices.Concat(blocks, []render.Block{table}, stagesBeside(probes))
		if meanings := glossary(probes, page); len(meanings) > 0 {
			blocks = append(blocks, meanings)
		}
	}
	if c.Budget != nil && !c.BudgetFails() {
		blocks = append(blocks, BudgetBlocks(*c.Budget)...)
	}
	if len(blocks) == 0 {
		return nil
	}
	return []render.Block{render.Details{Summary: "All figures and notes", Blocks: blocks}}
}

// glossary explains only the words that a verdict rests on, unless all are wanted.
func glossary(probes []judged, all bool) render.List {
	var meanings []string
	for _, look := range metric.Table {
		used := func(p judged) bool { return p.Lead == look.Key || all && measured(p.Metrics[look.Key]) }
		if look.Meaning != "" && slices.ContainsFunc(probes, used) {
			meanings = append(meanings, look.Meaning)
		}
	}
	if slices.ContainsFunc(probes, judged.hasAdjusted) {
		meanings = append(meanings, adjustedMeaning)
	}
	if !all {
		return meanings
	}
	list := render.List{
		"A probe is a fixed request that is sent many times, and a round is one such series of every probe. " +
			"The baseline is the committed file of earlier rounds, and a tag names the place that they were measured from. " +
			"A ledger is the file with a row for each request.",
		"A reroute is an answer from another model. A cold run is a probe's first request, which may find the caches empty. " +
			"A first attempt is the measurement that raised the alarm, before the check measured once more.",
		"The p-value is the chance of so large a rise when nothing has changed. " +
			"Detectable is the smallest slowdown that this check would catch four times in five.",
	}
	if len(meanings) > 0 {
		list = append(list, strings.Join(meanings, " "))
	}
	return list
}

func measured(result gate.MetricResult) bool {
	return result.Status != "" && result.Status != gate.Unmeasured
}

// detailRows says what was unmeasured only of the attempt that the verdict rests on.
func (p judged) detailRows(suffix string, metrics map[metric.Key]gate.MetricResult) []render.Row {
	var rows []render.Row
	for _, look := range metric.Table {
		result, present := metrics[look.Key]
		// The allowance for the network says nothing where it changes nothing, as on one machine.
		if !present || (suffix != "" || look.Key == metric.NetTTFT) && (!measured(result) || result.Repeats != "") {
			continue
		}
		pValue, detectable := words.Missing, words.Missing
		if measured(result) {
			pValue = probability(result.P)
		}
		if result.Detectable > 0 && result.Repeats == "" {
			detectable = words.Change(result.Detectable)
		}
		row := p.metricRow(look.Label+suffix, look, result)
		if result.Repeats != "" && p.Gated {
			row.Tone, row.Cells[len(row.Cells)-1] = render.Neutral, "follows "+lowerFirst(metric.Of(result.Repeats).Label)
		}
		row.Cells = append(row.Cells, pValue, detectable)
		rows = append(rows, row)
		if suffix == "" {
			rows = append(rows, adjustedRows(look, result, words.Missing, words.Missing)...)
		}
	}
	return rows
}

func (p judged) coldRows() []render.Row {
	base, head := cmp.Or(gate.UsualCold(p.Reference), math.NaN()), p.Input.Current.Cold
	if head == 0 {
		return nil
	}
	return []render.Row{{Cells: []string{"", "First token of the cold run",
		words.Millis(base), words.Millis(head), words.Missing, notJudged, words.Missing, words.Missing}}}
}

func probability(p float64) string {
	const least = 0.0001
	if p < least {
		return fmt.Sprintf("< %v", least)
	}
	return fmt.Sprintf("%.2g", p)
}
