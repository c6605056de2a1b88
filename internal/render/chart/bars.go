package chart

import (
	"cmp"
	"html/template"
)

// Bars are horizontal bars on one scale, each a stack of segments.
type Bars struct {
	// Format writes a value.
	Format func(float64) string
	Bars   []Bar
}

// A Bar is one stack. One without a Label pairs with the bar above it, as what
// was spent does with its allowance.
type Bar struct {
	Label string
	// Note stands beside the bar, in place of the sum of its segments. About ten characters fit.
	Note     string
	Segments []Segment
}

// A Segment is a part of a Bar. Segments of the same name share an ink and an
// entry in the legend. One that is not above zero is left out.
type Segment struct {
	Name  string
	Value float64
	Ink   Ink
	// Detail is shown on hover, in place of the name and value.
	Detail string
}

func (s Segment) drawn() bool { return finite(s.Value) && s.Value > 0 }

func (b Bar) sum() (sum float64) {
	for _, segment := range b.Segments {
		if segment.drawn() {
			sum += segment.Value
		}
	}
	return sum
}

const barHeight = 18.0

// HTML draws the chart.
func (b Bars) HTML() template.HTML {
	var ends []float64
	for _, bar := range b.Bars {
		ends = append(ends, bar.sum())
	}
	axis := Axis{Format: b.Format}
	x := axis.fit(ends)

	var c canvas
	var keys []key
	inks := palette{}
	c.add(`<div class="chart"><div class="bars">`)
	for _, bar := range b.Bars {
		if bar.Label != "" {
			c.add(`<div class="bar-label">%v</div>`, bar.Label)
		}
		c.add(`<svg height="%v">`, barHeight)
		keys = append(keys, c.stack(bar.Segments, axis, x, inks, barHeight)...)
		c.add(`</svg><div class="bar-note">%v</div>`, cmp.Or(bar.Note, axis.format(bar.sum())))
	}
	c.barAxis(x)
	c.add(`</div>`)
	c.legend(keys)
	c.add(`</div>`)
	return c.html()
}

// stack draws segments end to end from zero, and returns their keys.
func (c *canvas) stack(segments []Segment, axis Axis, x scale, inks palette, height float64) []key {
	var keys []key
	start := 0.0
	for _, segment := range segments {
		if !segment.drawn() {
			continue
		}
		ink := inks.ink(segment.Name, segment.Ink)
		left, right := x.percent(start), x.percent(start+segment.Value)
		c.add(`<rect class="segment %v" x="%v%%" width="%v%%" height="%v">`, ink, left, right-left, height)
		c.tip(cmp.Or(segment.Detail, segment.Name+": "+axis.format(segment.Value)))
		c.add(`</rect>`)
		keys = append(keys, key{"box " + string(ink), segment.Name})
		start += segment.Value
	}
	return keys
}

func (c *canvas) barAxis(x scale) {
	c.add(`<svg class="bar-axis" height="%v" aria-hidden="true">`, axisHeight)
	c.bottomAxis(x, 1)
	c.add(`</svg>`)
}
