package view

import (
	"fmt"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/stats"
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
	{metric.OwnTime, metric.Of(metric.OwnTime).Label, words.Millis},
	{metric.Gap, metric.Of(metric.Gap).Label, words.Millis},
	{drawnGen, "Streaming", words.Millis},
	{metric.Total, metric.Of(metric.Total).Label, words.Millis},
	{metric.Stall, metric.Of(metric.Stall).Label, words.Millis},
	{metric.HangUp, metric.Of(metric.HangUp).Label, words.Millis},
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
	for _, key := range []metric.Key{metric.TTFT, metric.OwnTime, metric.Gap, metric.Total, metric.Stall, metric.HangUp, metric.PathTax} {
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
func distributions(results map[metric.Key]gate.MetricResult, sides ...shapes) section {
	all := section{title: "Distributions"}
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
		if len(picture.Samples) == 0 {
			continue
		}
		figure := render.Figure{Caption: drawn.title + captionOfChange(result), HTML: picture.HTML()}
		if result.Status == gate.Same && result.Ratio > 0 && lieApart(picture.Samples) {
			figure.Caption = drawn.title + ": " + words.Change(result.Ratio) + withinAllowance
			figure.Note = "Most requests moved. " + whyItDoesNotCount(result)
		}
		all.add(drawn.metric, figure)
	}
	return all
}

// lieApart reports whether the middle halves of two samples do not overlap.
func lieApart(samples []chart.Sample) bool {
	if len(samples) != 2 {
		return false
	}
	a, b := stats.Sorted(samples[0].Values), stats.Sorted(samples[1].Values)
	return stats.Quantile(a, 0.75) < stats.Quantile(b, 0.25) || stats.Quantile(b, 0.75) < stats.Quantile(a, 0.25)
}

// whyItDoesNotCount explains a metric that the gate calls the same, although its values moved.
func whyItDoesNotCount(result gate.MetricResult) string {
	switch {
	case result.Repeats != "":
		return fmt.Sprintf("This only follows %s, which is judged by itself.", metric.Of(result.Repeats).Subject)
	case allowanceShows(result):
		return fmt.Sprintf("With the length of the answers, the size of their chunks and the mix of prompts allowed for, the change is %s.",
			changeWithInterval(result.Adjusted.Ratio, result.Adjusted.CI))
	case result.CI[0] <= 1 && 1 <= result.CI[1]:
		return fmt.Sprintf("But all requests of a round can move together by chance, so the lasting change may be anything from %s to %s.",
			words.Change(result.CI[0]), words.Change(result.CI[1]))
	}
	return "But the difference is too small to count: a change must reach both the `tolerance` and the measure's `floor`."
}

const withinAllowance = ", within what the gate allows"

func captionOfChange(result gate.MetricResult) string {
	switch {
	case result.Ratio == 0:
		return ""
	case result.Status == gate.Same && result.CI[0] > 1:
		return ": " + words.Change(result.Ratio) + withinAllowance
	case result.Status == gate.Same:
		return ": no clear change"
	default:
		return ": " + words.Change(result.Ratio) + ", " + statusWords(result.Status)
	}
}
