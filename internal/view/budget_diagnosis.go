package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// budgetDiagnosis keeps a budget that holds to one screen, by folding what explains a miss.
func budgetDiagnosis(result budget.Result) []Block {
	var findings List
	for _, finding := range result.Diagnosis {
		findings = append(findings, finding.Step+": "+lowerFirst(finding.Text))
	}
	blocks := []Block{Heading("Diagnosis"), findings}
	if result.Verdict != budget.Missed {
		blocks = []Block{Details{Summary: "Diagnosis", Blocks: []Block{findings}}}
	}
	blocks = append(blocks, promptSize(result)...)
	if len(result.Slices) > 0 {
		blocks = append(blocks, Details{Summary: "TTFT by slice", Blocks: []Block{sliceTable(result)}})
	}
	return blocks
}

func sliceTable(result budget.Result) Table {
	const mostPerLabel = 8
	table := Table{Header: []string{"label", "value", "TTFT p50", "TTFT " + percentileName(result.Percentile), "over target"}}
	for rest := result.Slices; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(slice budget.Slice) bool { return slice.Label != rest[0].Label })
		if end < 0 {
			end = len(rest)
		}
		slowestFirst := slices.SortedStableFunc(slices.Values(rest[:end]), func(a, b budget.Slice) int { return cmp.Compare(b.TTFT.At.Value, a.TTFT.At.Value) })
		for _, slice := range slowestFirst[:min(end, mostPerLabel)] {
			table.AddRow(safe.Code(slice.Label), safe.Code(slice.Value), budgetMillis(slice.TTFT.P50), budgetMillis(slice.TTFT.At), outOf(slice.OverTarget, slice.TTFT.N))
		}
		if end > mostPerLabel {
			table.AddRow(safe.Code(rest[0].Label), "and "+Count(end-mostPerLabel)+" faster", "", "", "")
		}
		rest = rest[end:]
	}
	return table
}

func promptSize(result budget.Result) []Block {
	var blocks []Block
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
		blocks = append(blocks, Paragraph(fmt.Sprintf(
			"The evidence allowance is %s input − %s template − %s query = %s tokens. Change one control at a time, and recheck answer quality after trimming.",
			Count(e.Input), Count(e.Template), Count(e.Query), Count(e.Allowance))))
	}
	return append([]Block{Heading("Prompt size")}, blocks...)
}

func bandTable(result budget.Result) Table {
	at := percentileName(result.Percentile)
	table := Table{Header: []string{"prompt tokens", "TTFT p50", "TTFT " + at, "prefill " + at, "over target"}}
	for _, band := range result.Bands {
		row := Row{Cells: []string{band.Value, budgetMillis(band.TTFT.P50), budgetMillis(band.TTFT.At), budgetMillis(band.Prefill.At), outOf(band.OverTarget, band.TTFT.N)}}
		if band.PrefillStatus == budget.Over {
			row.Tone = Warning
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func evidenceTable(evidence budget.Evidence, percentile float64) Table {
	table := Table{Header: []string{"per request", "p50", percentileName(percentile), "allowance"}}
	add := func(name string, spread budget.Spread, allowance int) {
		if spread.N == 0 {
			return
		}
		row := Row{Cells: []string{name, wholeNumber(spread.P50.Value), wholeNumber(spread.At.Value), ""}}
		if allowance > 0 {
			row.Cells[3] = Count(allowance)
			if evidence.Status == budget.Over {
				row.Tone = Warning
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
