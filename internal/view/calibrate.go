package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/calibrate"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const (
	// headlineSlowdown is the slowdown by which a calibration is summed up.
	headlineSlowdown = 1.5
	// A gate that catches fewer of those is of little use.
	usefulCatch = 0.5
)

// Calibration lays out a replay of recorded rounds.
func Calibration(result calibrate.Result) Document {
	document := Document{
		Tone: calibrationTone(result.Gate),
		Headline: fmt.Sprintf("Over %s, the gate has %s false alarms and catches %s of %g× slowdowns.",
			Plural(result.Checks, "replayed check"), Percent(result.Gate.FalseAlarms), Percent(headlineCatch(result.Gate)), headlineSlowdown),
	}
	document.Add(
		Paragraph(fmt.Sprintf("Each round was checked against the rounds before it, as recorded and with every TTFT multiplied, at drift %g, tolerance %g and alpha %g. "+
			"Any failure of a round as recorded counts as a false alarm, and none gets the second attempt that a live check makes.",
			result.Drift, result.Tolerance, result.Alpha)),
		methodsTable(result),
		Heading("By probe"), calibratedProbesTable(result.Probes),
		Paragraph("Can see: the TTFT slowdown that a usual check would catch four times in five. Spread: how much the rounds' medians move, as a share. Drift and runs: the settings that suit the probe."),
	)
	if len(result.Suites) > 0 {
		document.Add(Heading("A tag's probes checked together, one of them slowed"), calibratedSuitesTable(result.Suites))
	}
	document.Add(Heading("Suggested settings"))
	document.Add(calibrationAdvice(result)...)
	notes := slices.Clone(result.Notes)
	if result.Checks < calibrate.EnoughChecks {
		notes = append(notes, "With so few checks these rates are rough. Add rounds from different times of day.")
	}
	if len(notes) > 0 {
		document.Add(Heading("Notes"), List(notes))
	}
	return document
}

func headlineCatch(rate calibrate.Rate) float64 {
	return rate.Caught[slices.IndexFunc(rate.Caught, func(c calibrate.Catch) bool { return c.Slowdown == headlineSlowdown })].Share
}

func calibrationTone(rate calibrate.Rate) Tone {
	if rate.FalseAlarms > calibrate.BearableFalseAlarms || headlineCatch(rate) < usefulCatch {
		return Warning
	}
	return Good
}

func rateHeader(rate calibrate.Rate, first ...string) []string {
	header := slices.Concat(first, []string{"checks", "false alarms"})
	for _, catch := range rate.Caught {
		header = append(header, fmt.Sprintf("caught %g×", catch.Slowdown))
	}
	return header
}

func rateCells(checks int, rate calibrate.Rate, first ...string) []string {
	cells := slices.Concat(first, []string{Count(checks), Percent(rate.FalseAlarms)})
	for _, catch := range rate.Caught {
		cells = append(cells, Percent(catch.Share))
	}
	return cells
}

func methodsTable(result calibrate.Result) Table {
	table := Table{Header: rateHeader(result.Gate, "method")}
	table.Rows = []Row{{Tone: calibrationTone(result.Gate), Cells: rateCells(result.Checks, result.Gate, "tokenlag")}}
	if len(result.ByBaseline) > 1 {
		for _, scores := range result.ByBaseline {
			table.AddRow(rateCells(scores.Checks, scores.Gate, "tokenlag, baseline of "+Plural(scores.Rounds, "round"))...)
		}
	}
	table.AddRow(rateCells(result.Checks, result.FixedThreshold, "fixed 200% threshold")...)
	table.AddRow(rateCells(result.Checks, result.MannWhitney, "plain Mann–Whitney")...)
	return table
}

func calibratedProbesTable(probes []calibrate.ProbeScores) Table {
	table := Table{Header: []string{"tag", "probe", "checks", "false alarms", fmt.Sprintf("caught %g×", headlineSlowdown), "can see", "spread", "drift", "runs"}}
	for _, probe := range probes {
		drift, runs := missing, missing
		if probe.Suggested != nil {
			drift, runs = fmt.Sprintf("%.2f", probe.Suggested.Drift), Count(probe.Suggested.Runs)
		}
		table.Rows = append(table.Rows, Row{Tone: calibrationTone(probe.Gate), Cells: []string{
			safe.Code(probe.Tag), safe.Code(probe.Probe), Count(probe.Checks), Percent(probe.Gate.FalseAlarms),
			Percent(headlineCatch(probe.Gate)), Change(probe.Detectable), fmt.Sprintf("%.2f", probe.Spread), drift, runs,
		}})
	}
	return table
}

func calibratedSuitesTable(suites []calibrate.SuiteScores) Table {
	table := Table{Header: rateHeader(suites[0].Gate, "tag", "probes")}
	for _, suite := range suites {
		table.AddRow(rateCells(suite.Checks, suite.Gate, safe.Code(suite.Tag), Count(suite.Probes))...)
	}
	return table
}

func calibrationAdvice(result calibrate.Result) []Block {
	suggested := result.Suggested
	if suggested == nil {
		return []Block{Paragraph(fmt.Sprintf("It takes %d comparable rounds of a probe to suggest `drift` and `runs`. Keep the present values until then.",
			calibrate.LeastRoundsToSuggest))}
	}
	blocks := []Block{
		Preformatted(fmt.Sprintf("[gate]\ndrift = %.2f\nruns = %d", suggested.Drift, suggested.Runs)),
		Paragraph(fmt.Sprintf("Replayed with that drift, the same rounds give %s false alarms and catch %s of %g× slowdowns.",
			Percent(suggested.Gate.FalseAlarms), Percent(headlineCatch(*suggested.Gate)), headlineSlowdown)),
	}
	if len(result.Probes) > 1 {
		blocks = append(blocks, Paragraph("A suite has one `[gate]` section, so these values suit the noisiest probe."))
	}
	if calibrationTone(*suggested.Gate) == Warning {
		blocks = append(blocks, Paragraph("Latency here moves too much between rounds for a baseline to serve well. "+
			"`tokenlag check --against URL` compares two deployments at the same moment, which cancels that."))
	}
	return blocks
}
