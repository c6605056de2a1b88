package view

import (
	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// budgetFigures gives each stage a bar of its own: stacking them would add percentiles.
func budgetFigures(result budget.Result) []render.Block {
	at := percentileName(result.Percentile)
	bars := chart.Bars{Format: words.Millis}
	add := func(name string, allowance float64, spent budget.Spread) {
		used := chart.Bar{Note: "no data"}
		if spent.N > 0 {
			used = chart.Bar{Segments: []chart.Segment{
				{Name: "spent at " + at, Value: min(spent.At.Value, allowance), Ink: chart.Main},
				{Name: "over", Value: spent.At.Value - allowance, Ink: chart.Alert},
			}}
		}
		allowed := chart.Bar{Label: name, Segments: []chart.Segment{{Name: "allowed", Value: allowance, Ink: chart.Muted}}}
		bars.Bars = append(bars.Bars, allowed, used)
	}
	for _, stage := range result.Stages {
		add(stage.Name, stage.Allowance, stage.Time)
	}
	if len(result.Stages) > 0 {
		add(suite.ResidualName, result.Contingency, result.Residual)
	}
	add("client TTFT", result.Target, result.TTFT)
	return []render.Block{render.Figure{
		Caption: "The budget against what was spent",
		Note:    "Each bar is the " + at + " of its own requests, so the stages do not add up to the client's TTFT.",
		HTML:    bars.HTML(),
	}}
}

func alertFigure(alert budget.Alert) render.Figure {
	first := alert.Windows[0].Start
	series := []chart.Series{
		{Name: "within the target", Ink: chart.Main, Loose: true},
		{Name: "over the target", Ink: chart.Alert, Loose: true},
	}
	for _, window := range alert.Windows {
		line := &series[0]
		if window.Over {
			line = &series[1]
		}
		line.Points = append(line.Points, chart.Point{
			X: window.Start.Sub(first).Minutes(), Y: window.TTFT.At.Value,
			Detail: window.Start.Format(windowLayout) + ": " + budgetMillis(window.TTFT.At) + ", " + words.Plural(window.Requests, "request"),
		})
	}
	caption := "TTFT " + percentileName(alert.Percentile) + " in each window."
	return render.Figure{Caption: caption, HTML: chart.Line{
		Description: caption,
		X:           chart.Axis{Title: "minutes after " + first.Format(windowLayout) + " UTC"},
		Y:           chart.Axis{Format: words.Millis},
		Series:      series,
		Target:      chart.Mark{Value: alert.Target, Label: "target"},
	}.HTML()}
}
