package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/diff"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// diffLoadClause is what the headline says of two load tests.
func diffLoadClause(load *diff.Load) string {
	if load.Sweeps() {
		return fmt.Sprintf("capacity went from %s to %s", capacityWords(&load.A), capacityWords(&load.B))
	}
	pair := load.Steps()[0]
	return fmt.Sprintf("goodput at %s went from %s to %s",
		offeredLoad(&pair[0]), words.PerSecond(pair[0].Goodput), words.PerSecond(pair[1].Goodput))
}

func capacityWords(result *loadtest.Result) string {
	if result.Sweep == loadtest.NeverCrossed {
		return "at least " + words.PerSecond(*result.Capacity)
	}
	return words.PerSecond(*result.Capacity)
}

func diffLoadBlocks(load *diff.Load) []render.Block {
	if load == nil {
		return nil
	}
	table := render.Table{Header: []string{"offered", "A goodput", "B goodput", "change", "A failed", "B failed", "A TTFT p95", "B TTFT p95"}}
	pairs := load.Steps()
	slices.SortFunc(pairs, func(a, b [2]loadtest.Step) int { return byRate(a[0], b[0]) })
	for _, pair := range pairs {
		a, b := &pair[0], &pair[1]
		table.AddRow(offeredLoad(a), words.PerSecond(a.Goodput), words.PerSecond(b.Goodput), changeCell(a.Goodput, b.Goodput),
			failedCell(a), failedCell(b), tailCell(a), tailCell(b))
	}
	meaning := goodputMeaning(gate.Goodput{TTFT: load.B.Sheet.TTFT, Gap: load.B.Sheet.Gap})
	notes := render.List{meaning + " This is each side's latest test, by the targets of B."}
	for i, result := range []*loadtest.Result{&load.A, &load.B} {
		if doubt := cmp.Or(generatorNote(result), partialNote(result)); doubt != "" {
			notes = append(notes, fmt.Sprintf("%c: %s", 'A'+i, doubt))
		}
	}
	if len(pairs) == 0 {
		return []render.Block{render.Heading("Under load"), notes}
	}
	return []render.Block{render.Heading("Under load"), table, notes}
}

func partialNote(result *loadtest.Result) string {
	if result.Incomplete == "" {
		return ""
	}
	return "The result is partial: " + result.Incomplete + "."
}

func failedCell(step *loadtest.Step) string {
	return words.Count(step.Failed) + " of " + words.Count(step.Requests)
}

func tailCell(step *loadtest.Step) string {
	if step.TTFT == nil {
		return words.Missing
	}
	return words.Millis(step.TTFT.P95)
}
