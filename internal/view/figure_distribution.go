package view

import (
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Figures that are drawn and not gated.
const (
	drawnGen        gate.Metric = "gen"
	drawnSingleGaps gate.Metric = "single_gaps"
)

var drawnMetrics = []struct {
	metric gate.Metric
	title  string
	format func(float64) string
}{
	{gate.TTFT, metric.Of(gate.TTFT).Label, words.Millis},
	{gate.FirstText, metric.Of(gate.FirstText).Label, words.Millis},
	{gate.Gap, metric.Of(gate.Gap).Label, words.Millis},
	{drawnGen, "Streaming", words.Millis},
	{gate.Total, metric.Of(gate.Total).Label, words.Millis},
	{gate.Stall, metric.Of(gate.Stall).Label, words.Millis},
	{drawnSingleGaps, "Single chunk gaps", words.Millis},
	{gate.PathTax, metric.Of(gate.PathTax).Label, shareOnAxis},
}

// shareOnAxis leaves an axis blank beyond the whole.
func shareOnAxis(share float64) string {
	if share > 1 {
		return ""
	}
	return words.Percent(share)
}

// shapes are the values of each metric on one side of a comparison.
type shapes struct {
	name   string
	ink    chart.Ink
	values map[gate.Metric][]float64
}

func shapesOfSamples(name string, ink chart.Ink, samples []gate.Sample) shapes {
	values := map[gate.Metric][]float64{}
	for _, key := range []gate.Metric{gate.TTFT, gate.Gap, gate.Total, gate.Stall, gate.PathTax} {
		values[key] = metric.Of(key).Figure.Of(samples)
	}
	// Of a model that does not reason, the first text is the first token.
	if metric.TextWait.Typical(samples) > metric.Wait.Typical(samples) {
		values[gate.FirstText] = metric.TextWait.Of(samples)
	}
	return shapes{name, ink, values}
}

func shapesOfRuns(name string, ink chart.Ink, runs summary.Runs) shapes {
	values := map[gate.Metric][]float64{}
	for key, spread := range map[gate.Metric]*summary.Spread{
		gate.TTFT: runs.TTFT, gate.Gap: runs.Gap, drawnGen: runs.Gen, gate.Total: runs.Total,
		drawnSingleGaps: runs.SingleGaps, gate.PathTax: runs.PathTax,
	} {
		if spread != nil {
			values[key] = spread.Shape
		}
	}
	return shapes{name, ink, values}
}

// distributions overlays the sides for each metric that one of them has. The
// last side is the one that results judge.
func distributions(results map[gate.Metric]gate.MetricResult, sides ...shapes) []render.Block {
	var figures render.Grid
	for _, drawn := range drawnMetrics {
		picture := chart.Distribution{Description: drawn.title + ": how the values are spread", Format: drawn.format}
		result := results[drawn.metric]
		for i, side := range sides {
			if i == len(sides)-1 && result.Status == gate.Regressed {
				side.ink = chart.Alert
			}
			if values := side.values[drawn.metric]; len(values) > 0 {
				picture.Samples = append(picture.Samples, chart.Sample{Name: side.name, Ink: side.ink, Values: values})
			}
		}
		if len(picture.Samples) > 0 {
			figures = append(figures, render.Figure{Caption: drawn.title + captionOfChange(result), HTML: picture.HTML()})
		}
	}
	if len(figures) == 0 {
		return nil
	}
	return []render.Block{render.Subheading("Distributions"), figures}
}

func captionOfChange(result gate.MetricResult) string {
	switch {
	case result.Ratio == 0:
		return ""
	case result.Status == gate.Same && result.CI[0] > 1:
		// The curves are plainly apart, as when a stall doubles and stays under timer noise.
		return ": " + words.Change(result.Ratio) + ", within what the gate allows"
	case result.Status == gate.Same:
		return ": no clear change"
	default:
		return ": " + words.Change(result.Ratio) + ", " + statusWords(result.Status)
	}
}
