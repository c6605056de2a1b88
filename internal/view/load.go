package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Load is the result of a load test or a sweep.
type Load loadtest.Result

// Document lays the test out.
func (l Load) Document() render.Document {
	result := loadtest.Result(l)
	tone, headline := loadHeadline(&result)
	return render.Document{Tone: tone, Headline: headline, Blocks: loadBody(&result)}
}

// loadSection lays out a load test as a section of another document.
func loadSection(result loadtest.Result) []render.Block {
	_, headline := loadHeadline(&result)
	heading := render.Heading(fmt.Sprintf("Load test %s at %s", safe.Code(result.Round), safe.Code(result.Tag)))
	return append([]render.Block{heading, render.Paragraph(headline)}, loadBody(&result)...)
}

func loadBody(result *loadtest.Result) []render.Block {
	blocks := []render.Block{loadSteps(result)}
	if notes := loadNotes(result); len(notes) > 0 {
		blocks = append(blocks, notes)
	}
	blocks = append(blocks, loadFigures(result)...)
	blocks = append(blocks, loadCurve(result)...)
	return append(blocks, loadSheet(result)...)
}

func loadHeadline(result *loadtest.Result) (render.Tone, string) {
	tone, headline := stepHeadline(result, &result.Steps[0])
	if result.Sweep != "" && result.Answered() > 0 {
		tone, headline = sweepHeadline(result)
	}
	if result.Shard != "" {
		headline = fmt.Sprintf("Shard %s, from its own requests only. %s", result.Shard, headline)
	}
	if result.Incomplete != "" {
		return render.Warning, fmt.Sprintf("Partial result (%s). %s", result.Incomplete, headline)
	}
	if tone == render.Good && slices.ContainsFunc(result.Steps, func(s loadtest.Step) bool { return s.GeneratorLimited }) {
		tone = render.Warning
	}
	return tone, headline
}

func stepHeadline(result *loadtest.Result, step *loadtest.Step) (render.Tone, string) {
	if step.Failed+step.Canceled == step.Requests {
		return render.Bad, fmt.Sprintf("No request was answered at %s.", offeredLoad(step))
	}
	if step.Met == nil {
		return render.Neutral, fmt.Sprintf("At %s, goodput is %s and p95 TTFT is %s.",
			offeredLoad(step), words.PerSecond(step.Goodput), words.Millis(step.TTFT.P95))
	}
	opening := fmt.Sprintf("At %s, goodput is %s and %s TTFT is %s",
		offeredLoad(step), words.PerSecond(step.Goodput), targetPercentile(result), words.Millis(*step.Judged))
	target := words.Millis(result.Sheet.TTFT)
	switch {
	case *step.Met && gapSpoils(result, step):
		return render.Warning, fmt.Sprintf("%s, within the %s target, but only %s of requests also met the gap target.",
			opening, target, goodShare(step))
	case *step.Met:
		return render.Good, fmt.Sprintf("%s, within the %s target.", opening, target)
	case *step.Judged > result.Sheet.TTFT:
		return render.Bad, fmt.Sprintf("%s, over the %s target.", opening, target)
	default:
		return render.Bad, fmt.Sprintf("%s, but with %s failed the %s target is missed.", opening, words.Plural(step.Failed, "request"), target)
	}
}

func sweepHeadline(result *loadtest.Result) (render.Tone, string) {
	target := fmt.Sprintf("%s TTFT within %s", targetPercentile(result), words.Millis(result.Sheet.TTFT))
	_, missed := result.Bounds()
	switch result.Sweep {
	case loadtest.NeverMet:
		return render.Bad, fmt.Sprintf("No rate kept %s, not even the lowest tried, %s.", target, words.PerSecond(missed.Rate))
	case loadtest.NeverCrossed:
		return render.Warning, fmt.Sprintf("Capacity is at least %s: every rate tried kept %s, so the limit was not found.",
			words.PerSecond(*result.Capacity), target)
	}
	if unsteady := result.MissedWithinPlan(); unsteady != nil {
		return render.Warning, fmt.Sprintf("Capacity is not steady: %s kept %s, but %s missed it.",
			words.PerSecond(*result.Capacity), target, offeredLoad(unsteady))
	}
	return render.Good, fmt.Sprintf("Capacity is %s with %s. Plan for %s, which leaves %s headroom.",
		words.PerSecond(*result.Capacity), target, words.PerSecond(*result.Recommended), words.Percent(result.Sheet.Headroom))
}

func loadSteps(result *loadtest.Result) render.Table {
	judged := result.Sheet.TTFT > 0
	header := []string{
		"offered", "sent", "requests", "failed", "goodput", "TTFT p50", targetPercentile(result), "gap p50", "tokens out", "lag p95",
	}
	table := render.Table{Header: header}
	if judged {
		table.Header = append(table.Header, "target")
	} else {
		table.Header[6] = "p95"
	}
	steps := slices.Clone(result.Steps)
	slices.SortStableFunc(steps, byRate)
	for _, step := range steps {
		ttft, tail, gap := words.Missing, words.Missing, words.Missing
		if step.TTFT != nil {
			ttft, tail = words.Millis(step.TTFT.P50), words.Millis(step.TTFT.P95)
		}
		if step.Judged != nil {
			tail = words.Millis(*step.Judged)
		}
		if step.Gap != nil {
			gap = words.Millis(step.Gap.P50)
		}
		row := render.Row{Cells: []string{
			offeredLoad(&step), words.PerSecond(step.AchievedRate), words.Count(step.Requests), words.Count(step.Failed),
			words.PerSecond(step.Goodput), ttft, tail, gap, words.PerSecond(step.OutputRate), words.Millis(step.Lag.P95)}}
		if judged {
			row.Cells = append(row.Cells, stepVerdict(&step))
		}
		if step.Met != nil && !*step.Met {
			row.Tone = render.Bad
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func stepVerdict(step *loadtest.Step) string {
	switch {
	case step.Incomplete != "" || step.Met == nil:
		return "partial"
	case *step.Met:
		return "met"
	default:
		return "missed"
	}
}

func loadCurve(result *loadtest.Result) []render.Block {
	bands := result.Curve.Bands
	if len(bands) == 0 || len(bands) == 1 && result.Sweep == "" {
		return nil
	}
	heading := "TTFT by prompt tokens"
	if result.Curve.Rate > 0 {
		heading += " at " + words.PerSecond(result.Curve.Rate)
	}
	table := render.Table{Header: []string{"band", "median tokens", "requests", "failed", "TTFT p50", "p95"}}
	for _, band := range bands {
		table.AddRow(band.Band, words.Count(band.InputTokens), words.Count(band.Requests), words.Count(band.Failed),
			words.Millis(band.TTFT.P50), words.Millis(band.TTFT.P95))
	}
	blocks := []render.Block{render.Heading(heading), table}
	if len(bands) == 1 {
		return append(blocks, render.Paragraph("All prompts fall in one band. For a curve, give the suite probes of several lengths."))
	}
	return append(blocks, bandFigure(result))
}

func loadSheet(result *loadtest.Result) []render.Block {
	sheet := &result.Sheet
	model := safe.Code(sheet.Model)
	if len(sheet.ServedModels) > 0 && !slices.Equal(sheet.ServedModels, []string{sheet.Model}) {
		model += ", answered by " + safe.CodeList(sheet.ServedModels)
	}
	prompts := render.Table{Header: []string{"probe", "share", "prompt tokens", "answer tokens", "max_tokens", "cache"}}
	for _, prompt := range sheet.Prompts {
		estimated := ""
		if prompt.TokensEstimated {
			estimated = "~"
		}
		prompts.AddRow(safe.Code(prompt.Probe), words.Percent(prompt.Share),
			estimated+words.Count(prompt.InputTokens), estimated+words.Count(prompt.OutputTokens),
			words.Count(prompt.MaxTokens), prompt.Cache)
	}
	return []render.Block{render.Heading("Conditions"), render.List{
		fmt.Sprintf("Model: %s, from %s.", model, safe.Code(result.Tag)),
		"Load: " + loadShape(result) + ".",
		"Concurrency: " + loadConcurrency(result) + ".",
		"Goodput counts: " + goodputThresholds(sheet) + ".",
		"Retrieval and other settings: " + statedSettings(sheet) + ".",
	}, prompts}
}

func loadShape(result *loadtest.Result) string {
	sheet, first := &result.Sheet, &result.Steps[0]
	shape := safe.Line(strings.Replace(sheet.Arrivals, suite.ArrivalsPoisson, "Poisson", 1)) + " arrivals"
	switch {
	case first.Concurrency > 0:
		shape = "each request sent when another ends"
	case sheet.Burst > 0:
		shape = "bursts of " + words.Count(sheet.Burst)
	}
	shape += fmt.Sprintf(", for %.1f s", first.Window/1000)
	if first.Sweep != "" {
		shape += " a step"
	}
	if sheet.Shards > 1 {
		shape += ", from " + words.Plural(sheet.Shards, "shard")
	}
	return shape
}

func loadConcurrency(result *loadtest.Result) string {
	step := &result.Steps[0]
	if met, _ := result.Bounds(); met != nil {
		step = met
	}
	open := fmt.Sprintf("%.1f requests open on average and at most %s", step.MeanOpen, words.Count(step.PeakOpen))
	if result.Sweep != "" {
		open += ", at " + offeredLoad(step)
	}
	return open
}

func goodputThresholds(sheet *loadtest.Sheet) string {
	var limits []string
	if sheet.TTFT > 0 {
		limits = append(limits, "TTFT within "+words.Millis(sheet.TTFT))
	}
	if sheet.Gap > 0 {
		limits = append(limits, "a mean chunk gap within "+words.Millis(sheet.Gap))
	}
	if len(limits) == 0 {
		return "every whole answer, however slow (set `--ttft-target` and `--gap-target`)"
	}
	return "whole answers with " + strings.Join(limits, " and ")
}

func statedSettings(sheet *loadtest.Sheet) string {
	var stated []string
	for _, settings := range []map[string]string{sheet.Labels, sheet.Versions} {
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			stated = append(stated, safe.Code(name+"="+settings[name]))
		}
	}
	if len(stated) == 0 {
		return "none stated (the suite's `[labels]` and `[versions]` go here)"
	}
	return strings.Join(stated, ", ")
}

func offeredLoad(step *loadtest.Step) string {
	if step.Concurrency > 0 {
		return "concurrency " + words.Count(step.Concurrency)
	}
	return words.PerSecond(step.Rate)
}

func targetPercentile(result *loadtest.Result) string { return percentileName(result.Sheet.Percentile) }
