package chart

import (
	"html/template"
	"math"
	"slices"
)

const sparkHeight = 34.0

// A Glance is one line of an overview: a name, a small picture of its Trend, and a few words.
type Glance struct {
	// Name leads to the panel of that name, where the page has one.
	Name  string
	Trend Trend
	// Figure is the latest value, and Label what it is a value of.
	Figure, Label string
	// Status is in the colour, and has the sign, of the page's class Tone.
	Status, Tone string
}

// Overview draws one line for each.
func Overview(glances []Glance) template.HTML {
	var c canvas
	c.add(`<ul class="chart trend overview">`)
	for _, g := range glances {
		c.add(`<li><b data-panel>%v</b><svg height="%v" role="img" aria-label="%v">`, g.Name, sparkHeight, g.Trend.Description)
		g.Trend.drawPaths(&c, g.Trend.withSpikesCut().fitY(false), sparkHeight, false)
		x := scale{low: -0.5, high: float64(g.Trend.Places) - 0.5}
		for _, mark := range g.Trend.Marks {
			c.vertical("mark", x.percent(mark.Value), 0, sparkHeight)
		}
		c.add(`</svg><span class="latest">%v<small>%v</small></span><span class="status %v">%v</span></li>`, g.Figure, g.Label, g.Tone, g.Status)
	}
	c.add(`</ul>`)
	return c.html()
}

// withSpikesCut keeps one bad round from flattening a step in so small a picture.
func (t Trend) withSpikesCut() Trend {
	highest := 0.0
	for _, level := range t.Levels {
		highest = max(highest, level.Value)
	}
	t.Points = slices.Clone(t.Points)
	for i := 0; i < len(t.Points) && highest > 0 && len(t.Levels) > 1; i++ {
		t.Points[i].Y = min(t.Points[i].Y, highest*math.Sqrt(leastSpan))
	}
	return t
}
