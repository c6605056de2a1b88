package view

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// history plots the baseline's rounds in order, and the current one after them.
func history(baseline []gate.Round, current gate.Round, results map[gate.Metric]gate.MetricResult) []render.Block {
	rounds := append(slices.Clone(baseline), current)
	byRound := make([]shapes, len(rounds))
	for i, round := range rounds {
		byRound[i] = shapesOfSamples("", chart.Auto, slices.Concat(round.Samples, round.Confirmation))
	}
	var figures render.Grid
	for _, drawn := range drawnMetrics[:2] {
		accepted := chart.Series{Name: "baseline", Ink: chart.Muted}
		latest := chart.Series{Name: "this round", Ink: chart.Main, Loose: true}
		if results[drawn.metric].Status == gate.Regressed {
			latest.Ink = chart.Alert
		}
		for i, round := range rounds {
			series := &accepted
			if i == len(baseline) {
				series = &latest
			}
			if values := byRound[i].values[drawn.metric]; len(values) > 0 {
				series.Points = append(series.Points, roundPoint(i, round, values))
			}
		}
		if len(accepted.Points) > 0 {
			figures = append(figures, render.Figure{Caption: drawn.title + ", median and middle half", HTML: chart.Line{
				Description: drawn.title + " in each round",
				X:           chart.Axis{Ticks: roundTicks(rounds)},
				Y:           chart.Axis{Format: drawn.format},
				Series:      []chart.Series{accepted, latest},
				Marks:       modelChanges(rounds),
			}.HTML()})
		}
	}
	if len(figures) == 0 {
		return nil
	}
	return []render.Block{render.Subheading("Round by round"), figures}
}

func roundPoint(place int, round gate.Round, values []float64) chart.Point {
	sorted := stats.Sorted(values)
	point := chart.Point{X: float64(place), Y: stats.Quantile(sorted, 0.5), Low: stats.Quantile(sorted, 0.25), High: stats.Quantile(sorted, 0.75)}
	when := "Round " + strconv.Itoa(place+1)
	if !round.Time.IsZero() {
		when = round.Time.UTC().Format("2 Jan 2006 15:04 UTC")
	}
	point.Detail = fmt.Sprintf("%s: median %s over %s", when, words.Millis(point.Y), words.Plural(len(values), "run"))
	if models := modelsOfRound(round); models != "" {
		point.Detail += " of " + models
	}
	return point
}

// roundTicks labels the current round and a few before it, by day or, within one day, by time.
func roundTicks(rounds []gate.Round) []chart.Tick {
	const mostTicks = 4
	last := len(rounds) - 1
	layout := "2 Jan"
	if rounds[last].Time.Sub(rounds[0].Time).Abs().Hours() < 24 {
		layout = "15:04"
	}
	var ticks []chart.Tick
	stride := max((last+mostTicks-2)/(mostTicks-1), 1)
	for i := 0; i < last && 2*(last-i) > stride; i += stride {
		label := "#" + strconv.Itoa(i+1)
		if when := rounds[i].Time; !when.IsZero() {
			label = when.UTC().Format(layout)
		}
		ticks = append(ticks, chart.Tick{Value: float64(i), Label: label})
	}
	ticks = slices.CompactFunc(ticks, func(a, b chart.Tick) bool { return a.Label == b.Label })
	// The current round comes first, so that it is not the label to give way.
	ticks = append(ticks, chart.Tick{Value: float64(last), Label: "now"})
	slices.Reverse(ticks)
	return ticks
}

func modelChanges(rounds []gate.Round) []chart.Mark {
	var marks []chart.Mark
	previous := ""
	for i, round := range rounds {
		models := modelsOfRound(round)
		if models == "" {
			continue
		}
		if previous != "" && models != previous {
			marks = append(marks, chart.Mark{Value: float64(i) - 0.5, Label: "model changed to " + models})
		}
		previous = models
	}
	return marks
}

// modelsOfRound names the models that answered, each with the start of its digest.
func modelsOfRound(round gate.Round) string {
	const mostShown = 3
	seen := map[string]bool{}
	for _, sample := range slices.Concat(round.Samples, round.Confirmation) {
		switch {
		case sample.Failure != "" || sample.Model == "":
		case sample.Digest == "":
			seen[fmt.Sprintf("%.100s", sample.Model)] = true
		default:
			seen[fmt.Sprintf("%.100s@%.12s", sample.Model, strings.TrimPrefix(sample.Digest, "sha256:"))] = true
		}
	}
	names := slices.Sorted(maps.Keys(seen))
	if len(names) > mostShown {
		names = append(names[:mostShown], "others")
	}
	return strings.Join(names, ", ")
}
