package view

import (
	"fmt"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

const unsupportedNote = "~ marks a percentile that the sample is too small to support: p90 needs 10 values, p95 needs 20 and p99 needs 100."

// spreadLines are the rows of a table of percentiles.
var spreadLines = []struct {
	name   string
	metric metric.Key
	format func(float64) string
	of     func(summary.Runs) *summary.Spread
}{
	{"first token (TTFT)", metric.TTFT, words.Millis, func(r summary.Runs) *summary.Spread { return r.TTFT }},
	{"first visible text", metric.FirstText, words.Millis, laterFirstText},
	{"streaming", drawnGen, words.Millis, func(r summary.Runs) *summary.Spread { return r.Gen }},
	{"total", metric.Total, words.Millis, func(r summary.Runs) *summary.Spread { return r.Total }},
	{"mean chunk gap", metric.Gap, words.Millis, func(r summary.Runs) *summary.Spread { return r.Gap }},
	{"single chunk gaps", drawnSingleGaps, words.Millis, func(r summary.Runs) *summary.Spread { return r.SingleGaps }},
	{"longest stall", metric.Stall, words.Millis, func(r summary.Runs) *summary.Spread { return r.Stall }},
	{"path tax", metric.PathTax, words.Percent, func(r summary.Runs) *summary.Spread { return r.PathTax }},
	{"tokens a second", "", tokenRate, func(r summary.Runs) *summary.Spread { return r.TokensPerSecond }},
}

// laterFirstText is nil where the first text is the first token, as it is without reasoning.
func laterFirstText(r summary.Runs) *summary.Spread {
	if r.FirstText.Percentile(95) > r.TTFT.Percentile(95) {
		return r.FirstText
	}
	return nil
}

func tokenRate(perSecond float64) string {
	if perSecond < 99.95 {
		return fmt.Sprintf("%.1f", perSecond)
	}
	return wholeNumber(perSecond)
}

func wholeNumber(value float64) string {
	if math.IsNaN(value) {
		return words.Missing
	}
	return words.Count(int(math.Round(value)))
}

func percentilesTable(runs summary.Runs) render.Table {
	table := render.Table{Header: []string{"warm runs", "p50", "p90", "p95", "p99", "max"}}
	for _, line := range spreadLines {
		if spread := line.of(runs); spread != nil {
			cells := []string{line.name}
			for _, percentile := range summary.Percentiles {
				cells = append(cells, percentileCell(spread, percentile, line.format))
			}
			table.AddRow(append(cells, line.format(spread.Max))...)
		}
	}
	return table
}

func percentileCell(spread *summary.Spread, percentile int, format func(float64) string) string {
	if spread != nil && percentile > spread.SupportedUpTo {
		return "~" + format(spread.Percentile(percentile))
	}
	return format(spread.Percentile(percentile))
}

func hasUnsupported(group summary.Group) bool {
	for _, line := range spreadLines {
		if spread := line.of(group.Runs); spread != nil && spread.SupportedUpTo < slices.Max(summary.Percentiles) {
			return true
		}
	}
	return false
}

// mediansTable has a row for each group's warm runs and one for its cold runs.
func mediansTable(by []string, groups []summary.Group) render.Table {
	table := render.Table{Header: slices.Concat([]string{"tag", "probe", "arm"}, by, []string{
		"runs", "calls", "failed", "prompt tokens", "queue", "load", "prefill", "first token", "streaming", "total", "tokens/s",
	})}
	for _, group := range groups {
		condition := []string{safe.Code(group.Tag), safe.Code(group.Probe), string(group.Arm)}
		for _, name := range by {
			condition = append(condition, safe.Code(group.By[name]))
		}
		if group.N+group.Failed > 0 {
			table.AddRow(slices.Concat(condition, medianCells("warm", group.Runs))...)
		}
		if group.Cold != nil {
			table.AddRow(slices.Concat(condition, medianCells("cold", group.Cold.Runs))...)
		}
	}
	return withoutEmptyColumns(table)
}

func medianCells(kind string, runs summary.Runs) []string {
	failed := ""
	if runs.Failed > 0 {
		failed = words.Count(runs.Failed)
	}
	cells := []string{kind, words.Count(runs.N + runs.Failed), failed, wholeNumber(runs.InputTokens.Median())}
	for _, spread := range []*summary.Spread{runs.Queue, runs.Load, runs.Prefill, runs.TTFT, runs.Gen, runs.Total} {
		cells = append(cells, words.Millis(spread.Median()))
	}
	return append(cells, tokenRate(runs.TokensPerSecond.Median()))
}

func withoutEmptyColumns(table render.Table) render.Table {
	for column := len(table.Header) - 1; column > 0; column-- {
		if slices.ContainsFunc(table.Rows, func(row render.Row) bool { return row.Cells[column] != "" && row.Cells[column] != words.Missing }) {
			continue
		}
		table.Header = slices.Delete(table.Header, column, column+1)
		for i := range table.Rows {
			table.Rows[i].Cells = slices.Delete(table.Rows[i].Cells, column, column+1)
		}
	}
	return table
}
