package view

import (
	"cmp"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// drawnAs names the figure that shows a metric which has none of its own to draw.
var drawnAs = map[metric.Key]metric.Key{
	metric.NetTTFT: metric.TTFT, metric.PathTax: metric.TTFT, metric.TTFTTail: metric.TTFT, metric.SlowAnswers: metric.Total,
}

// picture draws the distribution that changed in the gravest probe, if its timings were judged.
func (c Check) picture(probes []judged) string {
	if len(probes) == 0 {
		return ""
	}
	probe := probes[0]
	if waterfall := probe.waterfall(); waterfall != "" && probe.Lead != metric.HangUp {
		return waterfall
	}
	lead := metric.Of(probe.Lead)
	look := metric.Of(cmp.Or(drawnAs[lead.Key], lead.Key))
	if !changed(probe.Shown()[lead.Key].Status) || look.Figure == nil || !probe.Gated {
		return ""
	}
	if look.Key == metric.FirstText {
		look.Figure = metric.TextOrEnd
	}
	before := figuresOf(probe.Reference, look.Figure)
	title := look.Label
	if len(c.Probes) > 1 {
		title = safe.Line(probe.Name) + ": " + title
	}
	return render.Sketch(title, words.Millis,
		render.SketchSeries{Label: strings.ToLower(referenceLabel(probes[:1])), Values: before},
		render.SketchSeries{Label: "now", Values: look.Figure.Of(probe.Counted.Samples)})
}

// figuresOf collects one figure of the rounds' answered requests.
func figuresOf(rounds []gate.Round, figure metric.Figure) []float64 {
	var values []float64
	for _, round := range rounds {
		values = append(values, figure.Of(round.Samples)...)
	}
	return values
}
