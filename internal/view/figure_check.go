package view

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// CheckFigures draws a check for the HTML writer, under a heading of its own.
func CheckFigures(outcome check.Outcome, place setting.Place) []render.Block {
	probes, result := outcome.Inputs, outcome.Result
	rowsOf := func(i int) (rows []ledger.Row) {
		round, probe := outcome.Origin(i)
		for row := range round.RowsOf(probe) {
			rows = append(rows, *row)
		}
		return rows
	}
	tones := map[gate.Verdict]render.Tone{gate.Pass: render.Good, gate.Reroute: render.Warning, gate.Inconclusive: render.Warning, gate.Regression: render.Bad}
	return gravestPanels(len(probes),
		func(i int) render.Tone { return tones[result.Probes[i].Verdict] },
		func(i int) render.Panel {
			return checkPanel(probes[i], result.Probes[i], rowsOf(i), roundByRound(outcome, i, place))
		})
}

func checkPanel(probe gate.Probe, result gate.ProbeResult, rows []ledger.Row, past []render.Block) render.Panel {
	confirmed := result.FirstAttempt != nil
	rows = slices.DeleteFunc(rows, func(row ledger.Row) bool { return (row.Attempt >= ledger.ConfirmationAttempt) != confirmed })
	calls := map[bool]*ledger.Row{}
	for _, group := range summary.Of(rows) {
		calls[group.Arm == ledger.ArmBase] = group.MedianCall
	}

	// Rounds of another request are not what the gate compared with.
	baseline := slices.DeleteFunc(slices.Clone(probe.Baseline), func(r gate.Round) bool { return r.Request.Differs(probe.Current.Request) })
	before, now := medianCall{name: "baseline"}, medianCall{"this round", calls[false]}
	var reference []gate.Sample
	if probe.Against != nil {
		reference = judgedSamples(*probe.Against, confirmed)
		before, now.name = medianCall{"base", calls[true]}, "head"
	} else {
		for _, round := range baseline {
			reference = slices.Concat(reference, round.Samples, round.Confirmation)
		}
		before.row = medianSample(reference)
	}

	return render.Panel{Name: safe.Code(probe.Name), Blocks: slices.Concat(
		distributions(result.Metrics,
			shapesOfSamples(before.name, chart.Muted, reference),
			shapesOfSamples(now.name, chart.Main, judgedSamples(probe.Current, confirmed))),
		past,
		callFigures(before, now),
	)}
}

func judgedSamples(round gate.Round, confirmed bool) []gate.Sample {
	if confirmed {
		return round.Confirmation
	}
	return round.Samples
}

// medianSample returns as much of the median call as a baseline keeps, or nil.
func medianSample(samples []gate.Sample) *ledger.Row {
	answered := slices.DeleteFunc(slices.Clone(samples), func(s gate.Sample) bool { return s.Failure != "" })
	if len(answered) == 0 {
		return nil
	}
	slices.SortFunc(answered, func(a, b gate.Sample) int { return cmp.Compare(a.TTFT, b.TTFT) })
	median := answered[(len(answered)-1)/2]
	row := ledger.Row{TTFT: ledger.Some(median.TTFT)}
	if median.Gen != nil {
		row.Total = ledger.Some(median.TTFT + *median.Gen)
	}
	return &row
}
