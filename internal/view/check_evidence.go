package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

func (p judged) referenceRounds() []gate.Round {
	if p.input.Against != nil {
		return []gate.Round{*p.input.Against}
	}
	return p.input.Baseline
}

// A stageChange is a duration that the server reported. It is compared where the reference has it too.
type stageChange struct {
	name        string
	before, now float64
	compared    bool
}

// stages returns the server's own timings, the one that grew most first.
func (p judged) stages() []stageChange {
	var stages []stageChange
	current := p.input.Current.Stages
	if p.FirstAttempt != nil && p.input.Current.ConfirmationStages != nil {
		current = p.input.Current.ConfirmationStages
	}
	for _, name := range slices.Sorted(maps.Keys(current)) {
		stage := stageChange{name: name, now: current[name]}
		var medians []float64
		for _, round := range p.referenceRounds() {
			if ms, reported := round.Stages[name]; reported {
				medians = append(medians, ms)
			}
		}
		if len(medians) > 0 {
			stage.before, stage.compared = stats.Median(medians), true
		}
		stages = append(stages, stage)
	}
	slices.SortStableFunc(stages, func(a, b stageChange) int { return cmp.Compare(b.now-b.before, a.now-a.before) })
	return stages
}

const mostStages = 4

func (p judged) serverTimings() string {
	var parts []string
	stages := p.stages()
	for _, stage := range stages[:min(len(stages), mostStages)] {
		was := ""
		if stage.compared {
			was = words.Millis(stage.before) + " → "
		}
		parts = append(parts, safe.Code(stage.name)+" "+was+words.Millis(stage.now))
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("The server's own timings (medians): %s.", strings.Join(parts, ", "))
}

// drawnAs names the figure that shows a metric which has none of its own to draw.
var drawnAs = map[metric.Key]metric.Key{metric.NetTTFT: metric.TTFT, metric.PathTax: metric.TTFT, metric.TTFTTail: metric.TTFT, metric.SlowAnswers: metric.Total}

// picture draws the distribution that changed in the gravest probe, if its timings were judged.
func (c Check) picture(probes []judged) string {
	if len(probes) == 0 {
		return ""
	}
	probe := probes[0]
	lead := probe.leadMetric()
	look := metric.Of(cmp.Or(drawnAs[lead.Key], lead.Key))
	if !changed(probe.shownMetrics()[lead.Key].Status) || look.Figure == nil || !probe.gated() {
		return ""
	}
	if look.Key == metric.FirstText {
		look.Figure = metric.TextOrEnd
	}
	before := figuresOf(probe.referenceRounds(), look.Figure)
	return render.Sketch(strings.ReplaceAll(c.about(probe.Name), "`", "")+look.Label, words.Millis,
		render.SketchSeries{Label: strings.ToLower(metricHeader(probes[:1])[2]), Values: before},
		render.SketchSeries{Label: "now", Values: look.Figure.Of(judgedSamples(probe.input.Current, probe.FirstAttempt != nil))})
}

// figuresOf collects one figure of the rounds' answered requests.
func figuresOf(rounds []gate.Round, figure metric.Figure) []float64 {
	var values []float64
	for _, round := range rounds {
		values = append(values, figure.Of(round.Samples)...)
	}
	return values
}
