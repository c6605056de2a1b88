package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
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

const mostStages = 4

// serverEvidence sets the stage timings that the server reported beside the
// reference's, the one that grew most first. Only they can name a component.
func (p judged) serverEvidence() string {
	now, before := p.input.Current.Stages, map[string]float64{}
	stages := slices.Sorted(maps.Keys(now))
	for _, stage := range stages {
		var medians []float64
		for _, round := range p.referenceRounds() {
			if ms, reported := round.Stages[stage]; reported {
				medians = append(medians, ms)
			}
		}
		if len(medians) > 0 {
			before[stage] = stats.Median(medians)
		}
	}
	slices.SortStableFunc(stages, func(a, b string) int { return cmp.Compare(now[b]-before[b], now[a]-before[a]) })

	var parts []string
	for _, stage := range stages[:min(len(stages), mostStages)] {
		was := ""
		if ms, reported := before[stage]; reported {
			was = words.Millis(ms) + " → "
		}
		parts = append(parts, safe.Code(stage)+" "+was+words.Millis(now[stage]))
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("The server's own timings (medians): %s.", strings.Join(parts, ", "))
}

// sketches draws each distribution that changed.
func (p judged) sketches(titlePrefix string) string {
	moved := func(metrics ...gate.Metric) bool {
		return slices.ContainsFunc(metrics, func(metric gate.Metric) bool { return changed(p.Metrics[metric].Status) })
	}
	var pictures []string
	draw := func(title string, figure func(gate.Sample) *float64) {
		pictures = append(pictures, render.Sketch(strings.ReplaceAll(titlePrefix, "`", "")+title, words.Millis, p.sketchSeries(figure)...))
	}
	if moved(gate.TTFT, gate.TTFTTail) {
		draw("TTFT", ttftOf)
	}
	if moved(gate.Gap) {
		draw("Chunk gap", gapOf)
	}
	if moved(gate.Stall) {
		draw("Longest stall", stallOf)
	}
	return strings.Join(slices.DeleteFunc(pictures, func(picture string) bool { return picture == "" }), "\n\n")
}

func (p judged) sketchSeries(figure func(gate.Sample) *float64) []render.SketchSeries {
	now, nowLabel := p.input.Current, "now"
	if p.input.Against != nil {
		nowLabel = "head arm"
	}
	if p.FirstAttempt != nil {
		now.Samples = now.Confirmation
	}
	return []render.SketchSeries{
		{Label: p.reference(), Values: figuresOf(p.referenceRounds(), figure)},
		{Label: nowLabel, Values: figuresOf([]gate.Round{now}, figure)},
	}
}

func ttftOf(s gate.Sample) *float64  { return &s.TTFT }
func gapOf(s gate.Sample) *float64   { return s.Gap }
func stallOf(s gate.Sample) *float64 { return s.Stall }

// figuresOf collects one figure of the rounds' answered requests.
func figuresOf(rounds []gate.Round, figure func(gate.Sample) *float64) []float64 {
	var values []float64
	for _, round := range rounds {
		for _, sample := range round.Samples {
			if value := figure(sample); sample.Failure == "" && value != nil {
				values = append(values, *value)
			}
		}
	}
	return values
}
