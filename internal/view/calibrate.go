package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/calibrate"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

const (
	// headlineSlowdown is the slowdown by which a calibration is summed up.
	headlineSlowdown = 1.5
	// A gate that catches fewer of those is of little use.
	usefulCatch = 0.5
)

// A Calibration is a replay of recorded rounds.
type Calibration calibrate.Result

// Document lays the calibration out.
func (c Calibration) Document() render.Document {
	result := calibrate.Result(c)
	document := render.Document{
		Tone: calibrationTone(result.Gate),
		Headline: fmt.Sprintf("Over %s, the gate has %s false alarms and catches %s of %g× slowdowns.",
			words.Plural(result.Checks, "replayed check"), words.Percent(result.Gate.FalseAlarms),
			words.Percent(headlineCatch(result.Gate)), headlineSlowdown),
	}
	document.Add(
		render.Paragraph(fmt.Sprintf("Each round was checked against the rounds before it, "+
			"as recorded and with every TTFT multiplied, at drift %g, tolerance %g and alpha %g. "+
			"Any failure of a round as recorded counts as a false alarm, and none gets the second attempt that a live check makes.",
			result.Drift, result.Tolerance, result.Alpha)),
		methodsTable(result), controlGain(result.Scores),
		render.Heading("By probe"), calibratedProbesTable(result.Probes),
		render.Paragraph("The column \"can see\" is the rise in TTFT that a usual check would catch four times in five. "+
			"Spread is how much the median moves from round to round, where 0.10 is about 10%. "+
			"Drift and runs are the settings that suit the probe."),
	)
	if len(result.Suites) > 0 {
		document.Add(render.Heading("A tag's probes checked together, one of them slowed"), calibratedSuitesTable(result.Suites))
	}
	document.Add(render.Heading("Suggested settings"))
	document.Add(calibrationAdvice(result)...)
	notes := slices.Clone(result.Notes)
	if result.Checks < calibrate.EnoughChecks {
		notes = append(notes, "With so few checks these rates are rough. Add rounds from different times of day.")
	}
	if len(notes) > 0 {
		document.Add(render.Heading("Notes"), render.List(notes))
	}
	return document
}

func headlineCatch(rate calibrate.Rate) float64 {
	return rate.Caught[slices.IndexFunc(rate.Caught, func(c calibrate.Catch) bool { return c.Slowdown == headlineSlowdown })].Share
}

func calibrationTone(rate calibrate.Rate) render.Tone {
	if rate.FalseAlarms > calibrate.BearableFalseAlarms || headlineCatch(rate) < usefulCatch {
		return render.Warning
	}
	return render.Good
}

func rateHeader(rate calibrate.Rate, first ...string) []string {
	header := slices.Concat(first, []string{"checks", "false alarms"})
	for _, catch := range rate.Caught {
		header = append(header, fmt.Sprintf("caught %g×", catch.Slowdown))
	}
	return header
}

func rateCells(checks int, rate calibrate.Rate, first ...string) []string {
	cells := slices.Concat(first, []string{words.Count(checks), words.Percent(rate.FalseAlarms)})
	for _, catch := range rate.Caught {
		cells = append(cells, words.Percent(catch.Share))
	}
	return cells
}

func methodsTable(result calibrate.Result) render.Table {
	table := render.Table{Header: rateHeader(result.Gate, "method")}
	table.Rows = []render.Row{{Tone: calibrationTone(result.Gate), Cells: rateCells(result.Checks, result.Gate, "tokenlag")}}
	if len(result.ByBaseline) > 1 {
		for _, scores := range result.ByBaseline {
			table.AddRow(rateCells(scores.Checks, scores.Gate, "tokenlag, baseline of "+words.Plural(scores.Rounds, "round"))...)
		}
	}
	table.AddRow(rateCells(result.Checks, result.FixedThreshold, "fixed 200% threshold")...)
	table.AddRow(rateCells(result.Checks, result.MannWhitney, "plain Mann–Whitney")...)
	if result.Bencher != nil {
		table.AddRow(rateCells(result.Bencher.Checks, result.Bencher.Rate, "Bencher's t test, on 2 rounds or more")...)
	}
	return table
}

func controlGain(scores calibrate.Scores) render.Paragraph {
	const control = "control request, which times the network beside each run"
	with, without := scores.WithControl, scores.WithoutControl
	if with == nil {
		return "These rows have no " + control + ". With one (`control` in `[endpoint]`), the gate can often see a smaller slowdown."
	}
	return render.Paragraph(fmt.Sprintf("With the %s, %s catch %s of %g× slowdowns at %s false alarms. Without it they catch %s at %s.",
		control, words.Plural(with.Checks, "check"),
		words.Percent(with.Caught[0].Share), with.Caught[0].Slowdown, words.Percent(with.FalseAlarms),
		words.Percent(without.Caught[0].Share), words.Percent(without.FalseAlarms)))
}

func calibratedProbesTable(probes []calibrate.ProbeScores) render.Table {
	caught := fmt.Sprintf("caught %g×", headlineSlowdown)
	table := render.Table{Header: []string{"tag", "probe", "checks", "false alarms", caught, "can see", "spread", "drift", "runs"}}
	for _, probe := range probes {
		drift, runs := words.Missing, words.Missing
		if probe.Suggested != nil {
			drift, runs = fmt.Sprintf("%.2f", probe.Suggested.Drift), words.Count(probe.Suggested.Runs)
		}
		table.Rows = append(table.Rows, render.Row{Tone: calibrationTone(probe.Gate), Cells: []string{
			safe.Code(probe.Tag), safe.Code(probe.Probe), words.Count(probe.Checks), words.Percent(probe.Gate.FalseAlarms),
			words.Percent(headlineCatch(probe.Gate)), words.Change(probe.Detectable), fmt.Sprintf("%.2f", probe.Spread), drift, runs,
		}})
	}
	return table
}

func calibratedSuitesTable(suites []calibrate.SuiteScores) render.Table {
	table := render.Table{Header: rateHeader(suites[0].Gate, "tag", "probes")}
	for _, suite := range suites {
		table.AddRow(rateCells(suite.Checks, suite.Gate, safe.Code(suite.Tag), words.Count(suite.Probes))...)
	}
	return table
}

func calibrationAdvice(result calibrate.Result) []render.Block {
	suggested := result.Suggested
	if suggested == nil {
		return []render.Block{render.Paragraph(fmt.Sprintf("It takes %d comparable rounds of a probe to suggest `drift` and `runs`. "+
			"Keep the present values until then.",
			calibrate.LeastRoundsToSuggest))}
	}
	blocks := []render.Block{
		render.Preformatted(fmt.Sprintf("[gate]\ndrift = %.2f\nruns = %d", suggested.Drift, suggested.Runs)),
		render.Paragraph(fmt.Sprintf("Replayed with that drift, the same rounds give %s false alarms and catch %s of %g× slowdowns.",
			words.Percent(suggested.Gate.FalseAlarms), words.Percent(headlineCatch(*suggested.Gate)), headlineSlowdown)),
	}
	if len(result.Probes) > 1 {
		blocks = append(blocks, render.Paragraph("A suite has one `[gate]` section, so these values suit the noisiest probe."))
	}
	if calibrationTone(*suggested.Gate) == render.Warning {
		blocks = append(blocks, render.Paragraph("Latency here moves too much between rounds for a baseline to serve well. "+
			"`tokenlag check --against URL` compares two deployments at the same moment, which cancels that."))
	}
	return blocks
}
