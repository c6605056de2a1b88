package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/analysis/budget/engine"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// budgetEngine sets the engine's histograms beside what the client saw.
func budgetEngine(result budget.Result) []render.Block {
	if result.Engine == nil {
		return nil
	}
	if len(result.Engine.Totals) > 0 {
		return engineTotals(result)
	}
	heading := render.Heading("Engine cross-check (bucket estimates)")
	if len(result.Engine.Metrics) == 0 {
		return []render.Block{heading, render.Paragraph("The engine counted no request. It may not be the replica that served these.")}
	}
	at := percentileName(result.Percentile)
	header := []string{"metric", "requests", "mean", "p50 estimate", at + " estimate", at + " bucket", "client p50", "client " + at}
	table := render.Table{Header: header}
	for _, metric := range result.Engine.Metrics {
		format := words.Millis
		if metric.Name == engine.PromptTokens {
			format = wholeNumber
		}
		cells := []string{strings.ReplaceAll(metric.Name, "_", " "), words.Count(metric.Count), format(metric.Mean),
			bucketEstimate(metric.Median, format), bucketEstimate(metric.AtPercentile, format), bucketRange(metric.AtPercentile, format),
			words.Missing, words.Missing}
		if client := clientFigure(result, metric.Name); client.N > 0 {
			cells[6], cells[7] = format(client.P50.Value), format(client.At.Value)
		}
		table.AddRow(cells...)
	}
	return []render.Block{heading, table, engineNotes(result)}
}

// engineTotals shares an engine's sums out among the requests that the client sent, since the engine counts none.
func engineTotals(result budget.Result) []render.Block {
	sent := result.TTFT.N + result.Coverage.Cold
	table := render.Table{Header: []string{"metric", "total", "for each request", "client p50"}}
	for _, total := range result.Engine.Totals {
		format, each, seen := words.Millis, words.Missing, words.Missing
		if total.Name == engine.PromptTokens || total.Name == engine.OutputTokens {
			format = wholeNumber
		}
		if !result.Engine.SinceStart {
			each = format(total.Value / float64(sent))
		}
		if client := clientFigure(result, total.Name); client.N > 0 {
			seen = format(client.P50.Value)
		}
		table.AddRow(strings.ReplaceAll(total.Name, "_", " "), format(total.Value), each, seen)
	}
	note := fmt.Sprintf("The engine keeps only totals, which are shared out among the client's %s. "+
		"They include any other traffic, and leave out cached prompt tokens.", words.Plural(sent, "request"))
	if result.Engine.SinceStart {
		note = oneReading
	}
	return []render.Block{render.Heading("Engine cross-check"), table, render.Paragraph(note)}
}

const oneReading = "One reading covers all that the engine has served since it started. " +
	"Give `--metrics` twice, before and after, to see only these requests."

func clientFigure(result budget.Result, metric string) budget.Spread {
	switch metric {
	case engine.TTFT:
		return result.TTFT
	case engine.PromptTokens:
		return result.Evidence.Prompt
	}
	kind := map[string]string{engine.Queue: suite.KindQueue, engine.Prefill: suite.KindPrefill}[metric]
	if at := slices.IndexFunc(result.Stages, func(stage budget.Stage) bool { return stage.Kind == kind }); at >= 0 {
		return result.Stages[at].Time
	}
	return budget.Spread{}
}

// bucketEstimate gives no figure inside the first bucket, which is often a thousand times wider than the values in it.
func bucketEstimate(estimate engine.Estimate, format func(float64) string) string {
	switch {
	case estimate.AtMost == nil:
		return "> " + format(estimate.Above)
	case estimate.Above == 0:
		return "≤ " + format(*estimate.AtMost)
	default:
		return "~" + format(estimate.Value)
	}
}

func bucketRange(estimate engine.Estimate, format func(float64) string) string {
	if estimate.AtMost == nil {
		return "> " + format(estimate.Above)
	}
	return format(estimate.Above) + " to " + format(*estimate.AtMost)
}

func engineNotes(result budget.Result) render.List {
	notes := render.List{"The engine's counts and means are exact; its percentiles are only as fine as its buckets. " +
		"It includes cold runs, and inference includes generation."}
	sent := result.TTFT.N + result.Coverage.Cold
	first := result.Engine.Metrics[0]
	switch {
	case result.Engine.SinceStart:
		notes = append(notes, oneReading)
	case first.Count < result.N || first.Count > sent+result.Coverage.Failed:
		notes = append(notes, fmt.Sprintf("The engine counted %s and the client sent %s, so the two describe different traffic.",
			words.Plural(first.Count, "request"), words.Count(sent+result.Coverage.Failed)))
	case first.Name == engine.TTFT && first.Median.AtMost != nil && result.TTFT.P50.Value > *first.Median.AtMost:
		outside := words.Millis(result.TTFT.P50.Value - *first.Median.AtMost)
		notes = append(notes, "At least "+outside+" of the client's median TTFT lies outside the engine.")
	}
	return notes
}
