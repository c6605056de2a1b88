package view

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

func byRate(a, b loadtest.Step) int { return cmp.Compare(a.Rate, b.Rate) }

// loadFigures plots a sweep: TTFT and goodput against the offered rate.
func loadFigures(result *loadtest.Result) []render.Block {
	if result.Sweep == "" {
		return nil
	}
	median, tail := chart.Series{Name: "p50"}, chart.Series{Name: targetPercentile(result)}
	sent, goodput := chart.Series{Name: "sent", Ink: chart.Muted}, chart.Series{Name: "goodput"}
	for _, step := range slices.SortedStableFunc(slices.Values(result.Steps), byRate) {
		if step.Judged != nil {
			median.Points = append(median.Points, chart.Point{X: step.Rate, Y: step.TTFT.P50})
			tail.Points = append(tail.Points, chart.Point{X: step.Rate, Y: *step.Judged})
		}
		sent.Points = append(sent.Points, chart.Point{X: step.Rate, Y: step.AchievedRate})
		goodput.Points = append(goodput.Points, chart.Point{X: step.Rate, Y: step.Goodput})
	}
	rate := chart.Axis{Title: "offered requests a second", Format: words.PerSecond}
	var marks []chart.Mark
	if *result.Capacity > 0 {
		marks = []chart.Mark{
			{Value: *result.Recommended, Label: "recommended " + words.PerSecond(*result.Recommended)},
			{Value: *result.Capacity, Label: "capacity " + words.PerSecond(*result.Capacity)},
		}
	}
	const ttftCaption, goodputCaption = "TTFT against the offered rate", "Goodput against the offered rate"
	return []render.Block{
		render.Figure{Caption: ttftCaption, HTML: chart.Line{
			Description: ttftCaption, X: rate, Y: chart.Axis{Title: "TTFT", Format: words.Millis, Log: true},
			Series: []chart.Series{median, tail}, Target: ttftTargetMark(result), Marks: marks,
		}.HTML()},
		render.Figure{Caption: goodputCaption, HTML: chart.Line{
			Description: goodputCaption, X: rate, Y: chart.Axis{Title: "requests a second", Format: words.PerSecond},
			Series: []chart.Series{sent, goodput}, Marks: marks,
		}.HTML()},
	}
}

func bandFigure(result *loadtest.Result) render.Figure {
	median, tail := chart.Series{Name: "p50"}, chart.Series{Name: "p95"}
	for _, band := range result.Curve.Bands {
		median.Points = append(median.Points, chart.Point{X: float64(band.InputTokens), Y: band.TTFT.P50})
		tail.Points = append(tail.Points, chart.Point{X: float64(band.InputTokens), Y: band.TTFT.P95})
	}
	const caption = "TTFT against the size of the prompt"
	return render.Figure{Caption: caption, HTML: chart.Line{
		Description: caption, X: chart.Axis{Title: "prompt tokens"}, Y: chart.Axis{Title: "TTFT", Format: words.Millis},
		Series: []chart.Series{median, tail}, Target: ttftTargetMark(result),
	}.HTML()}
}

func ttftTargetMark(result *loadtest.Result) chart.Mark {
	if result.Sheet.TTFT == 0 {
		return chart.Mark{}
	}
	return chart.Mark{Value: result.Sheet.TTFT, Label: "target " + words.Millis(result.Sheet.TTFT)}
}
