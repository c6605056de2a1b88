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
	drawnGen        metric.Key = "gen"
	drawnSingleGaps metric.Key = "single_gaps"
)

var drawnMetrics = []struct {
	metric metric.Key
	title  string
	format func(float64) string
}{
	{metric.TTFT, metric.Of(metric.TTFT).Label, words.Millis},
	{metric.FirstText, metric.Of(metric.FirstText).Label, words.Millis},
	{metric.Gap, metric.Of(metric.Gap).Label, words.Millis},
	{drawnGen, "Streaming", words.Millis},
	{metric.Total, metric.Of(metric.Total).Label, words.Millis},
	{metric.Stall, metric.Of(metric.Stall).Label, words.Millis},
	{drawnSingleGaps, "Single chunk gaps", words.Millis},
	{metric.PathTax, metric.Of(metric.PathTax).Label, shareOnAxis},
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
	values map[metric.Key][]float64
}

func shapesOfSamples(name string, ink chart.Ink, samples []gate.Sample) shapes {
	values := map[metric.Key][]float64{}
	for _, key := range []metric.Key{metric.TTFT, metric.Gap, metric.Total, metric.Stall, metric.PathTax} {
		values[key] = metric.Of(key).Figure.Of(samples)
	}
	// Of a model that does not reason, the first text is the first token.
	if metric.TextWait.Typical(samples) > metric.Wait.Typical(samples) {
		values[metric.FirstText] = metric.TextWait.Of(samples)
	}
	return shapes{name, ink, values}
}

func shapesOfRuns(name string, ink chart.Ink, runs summary.Runs) shapes {
	values := map[metric.Key][]float64{}
	for key, spread := range map[metric.Key]*summary.Spread{
		metric.TTFT: runs.TTFT, metric.Gap: runs.Gap, drawnGen: runs.Gen, metric.Total: runs.Total,
		drawnSingleGaps: runs.SingleGaps, metric.PathTax: runs.PathTax,
	} {
		if spread != nil {
			values[key] = spread.Shape
		}
	}
	return shapes{name, ink, values}
}

// distributions overlays the sides for each metric that one of them has. The
// last side is the one that results judge.
func distributions(results map[metric.Key]gate.MetricResult, sides ...shapes) []render.Block {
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
