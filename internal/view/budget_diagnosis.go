package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// budgetDiagnosis keeps a budget that holds to one screen, by folding what explains a miss.
func budgetDiagnosis(result budget.Result) []render.Block {
	var findings render.List
	for _, finding := range result.Diagnosis {
		findings = append(findings, finding.Step+": "+lowerFirst(finding.Text))
	}
	blocks := []render.Block{render.Heading("Diagnosis"), findings}
	if result.Verdict != budget.Missed {
		blocks = []render.Block{render.Details{Summary: "Diagnosis", Blocks: []render.Block{findings}}}
	}
	blocks = append(blocks, promptSize(result)...)
	if len(result.Slices) > 0 {
		blocks = append(blocks, render.Details{Summary: "TTFT by slice", Blocks: []render.Block{sliceTable(result)}})
	}
	return blocks
}

func sliceTable(result budget.Result) render.Table {
	const mostPerLabel = 8
	table := render.Table{Header: []string{"label", "value", "TTFT p50", "TTFT " + percentileName(result.Percentile), "over target"}}
	for rest := result.Slices; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(slice budget.Slice) bool { return slice.Label != rest[0].Label })
		if end < 0 {
			end = len(rest)
		}
		bySlowest := func(a, b budget.Slice) int { return cmp.Compare(b.TTFT.At.Value, a.TTFT.At.Value) }
		slowestFirst := slices.SortedStableFunc(slices.Values(rest[:end]), bySlowest)
		for _, slice := range slowestFirst[:min(end, mostPerLabel)] {
			over := outOf(slice.OverTarget, slice.TTFT.N)
			table.AddRow(safe.Code(slice.Label), safe.Code(slice.Value), budgetMillis(slice.TTFT.P50), budgetMillis(slice.TTFT.At), over)
		}
		if end > mostPerLabel {
			table.AddRow(safe.Code(rest[0].Label), "and "+words.Count(end-mostPerLabel)+" faster", "", "", "")
		}
		rest = rest[end:]
	}
	return table
}

func promptSize(result budget.Result) []render.Block {
	var blocks []render.Block
	if len(result.Bands) > 0 {
		blocks = append(blocks, bandTable(result))
	}
	if counts := evidenceTable(result.Evidence, result.Percentile); len(counts.Rows) > 0 {
		blocks = append(blocks, counts)
	}
	if len(blocks) == 0 {
		return nil
	}
	if e := result.Evidence; e.Allowance > 0 {
		blocks = append(blocks, render.Paragraph(fmt.Sprintf(
			"The evidence allowance is %s input − %s template − %s query = %s tokens. "+
				"Change one control at a time, and recheck answer quality after trimming.",
			words.Count(e.Input), words.Count(e.Template), words.Count(e.Query), words.Count(e.Allowance))))
	}
	return append([]render.Block{render.Heading("Prompt size")}, blocks...)
}

func bandTable(result budget.Result) render.Table {
	at := percentileName(result.Percentile)
	table := render.Table{Header: []string{"prompt tokens", "TTFT p50", "TTFT " + at, "prefill " + at, "over target"}}
	for _, band := range result.Bands {
		over := outOf(band.OverTarget, band.TTFT.N)
		cells := []string{band.Value, budgetMillis(band.TTFT.P50), budgetMillis(band.TTFT.At), budgetMillis(band.Prefill.At), over}
		row := render.Row{Cells: cells}
		if band.PrefillStatus == budget.Over {
			row.Tone = render.Warning
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func evidenceTable(evidence budget.Evidence, percentile float64) render.Table {
	table := render.Table{Header: []string{"per request", "p50", percentileName(percentile), "allowance"}}
	add := func(name string, spread budget.Spread, allowance int) {
		if spread.N == 0 {
			return
		}
		row := render.Row{Cells: []string{name, wholeNumber(spread.P50.Value), wholeNumber(spread.At.Value), ""}}
		if allowance > 0 {
			row.Cells[3] = words.Count(allowance)
			if evidence.Status == budget.Over {
				row.Tone = render.Warning
			}
		}
		table.Rows = append(table.Rows, row)
	}
	admitted := "evidence tokens admitted"
	if evidence.Estimated {
		admitted += " (estimated from the prompt)"
	}
	add(admitted, evidence.Admitted, evidence.Allowance)
	add("documents retrieved", evidence.Retrieved, 0)
	add("candidates reranked", evidence.Reranked, 0)
	add("candidates discarded", evidence.Discarded, 0)
	return table
}
