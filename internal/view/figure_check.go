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
	tones := map[gate.Verdict]render.Tone{
		gate.Pass: render.Good, gate.Reroute: render.Warning, gate.Inconclusive: render.Warning, gate.Regression: render.Bad,
	}
	return gravestPanels(len(outcome.Probes),
		func(i int) render.Tone { return tones[outcome.Probes[i].Verdict] },
		func(i int) render.Panel { return checkPanel(outcome, outcome.Probes[i], place) })
}

func checkPanel(outcome check.Outcome, result gate.ProbeResult, place setting.Place) render.Panel {
	rows := outcome.RoundOf(result).AttemptOf(result.Input.Key, result.SecondCounted)
	calls := map[bool]*ledger.Row{}
	for _, group := range summary.Of(rows) {
		calls[group.Arm == ledger.ArmBase] = group.MedianCall
	}

	before, now := medianCall{name: "baseline"}, medianCall{"this round", calls[false]}
	var reference []gate.Sample
	for _, round := range result.Reference {
		reference = append(reference, round.BothAttempts()...)
	}
	if result.Input.Against != nil {
		before, now.name = medianCall{"base", calls[true]}, "head"
	} else {
		before.row = medianSample(reference)
	}

	sections := []section{
		distributions(result.Metrics,
			shapesOfSamples(before.name, chart.Muted, reference),
			shapesOfSamples(now.name, chart.Main, result.Counted.Samples)),
		roundByRound(outcome, result, place),
	}
	return render.Panel{Name: safe.Code(result.Name), Blocks: slices.Concat(
		waterfallFigures(rows),
		leadFirst(result, sections, callFigures(before, now)),
	)}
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
