package chart

import (
	"cmp"
	"html/template"
	"slices"
)

// A Line chart plots series against a common pair of axes.
type Line struct {
	// Description stands in for the picture in a screen reader.
	Description string
	X, Y        Axis
	Series      []Series
	// Target is a horizontal line, at a value of Y.
	Target Mark
	// Marks are vertical lines, at values of X.
	Marks []Mark
}

// A Series is points joined in the order given. A point that is not finite is left out.
type Series struct {
	Name   string
	Ink    Ink
	Points []Point
	// Loose points are not joined, and are drawn larger.
	Loose bool
}

// A Point is one value of a Series.
type Point struct {
	X, Y float64
	// Low and High, when they differ, draw the point's spread.
	Low, High float64
	// Detail is shown on hover, in place of the coordinates.
	Detail string
	// Tail is a high percentile, which only a Trend draws. It is 0 where unknown.
	Tail float64
}

const (
	lineHeight = 190.0
	// maxDots is the most points of a joined series that still get a dot each.
	maxDots = 60
)

// HTML draws the chart.
func (l Line) HTML() template.HTML {
	x, y := l.scales()
	var c canvas
	c.add(`<div class="chart">`)
	c.axisTitle("y", l.Y.Title)
	c.add(`<div class="plot gutter"><svg height="%v" role="img" aria-label="%v">`, lineHeight+axisHeight, l.Description)
	for _, tick := range y.ticks {
		c.horizontal("grid", y.pixel(tick.Value))
		c.add(`<text x="-8" y="%v" text-anchor="end">%v</text>`, y.pixel(tick.Value)+4, tick.Label)
	}
	c.bottomAxis(x, lineHeight)
	var keys []key
	if l.Target.drawn() {
		c.horizontal("target", y.pixel(l.Target.Value))
		keys = append(keys, key{"target", l.Target.Label})
	}
	for _, mark := range l.Marks {
		if mark.drawn() {
			c.vertical("mark", x.percent(mark.Value), 0, lineHeight)
			keys = append(keys, key{"mark", mark.Label})
		}
	}
	inks := palette{}
	var seriesKeys []key
	for _, series := range l.Series {
		ink := inks.ink(series.Name, series.Ink)
		l.draw(&c, series, ink, x, y)
		seriesKeys = append(seriesKeys, key{"dot " + string(ink), series.Name})
	}
	c.add(`</svg></div>`)
	c.axisTitle("x", l.X.Title)
	c.legend(append(seriesKeys, keys...))
	c.add(`</div>`)
	return c.html()
}

func (s scale) pixel(value float64) float64 { return lineHeight * (1 - s.share(value)) }

func (l Line) scales() (x, y scale) {
	var xs, ys []float64
	for _, series := range l.Series {
		for _, point := range series.drawable() {
			xs, ys = append(xs, point.X), append(ys, point.Y)
			if point.Low < point.High {
				ys = append(ys, point.Low, point.High)
			}
		}
	}
	if l.Target.drawn() {
		ys = append(ys, l.Target.Value)
	}
	for _, mark := range l.Marks {
		if mark.drawn() {
			xs = append(xs, mark.Value)
		}
	}
	return l.X.fit(xs), l.Y.fit(ys)
}

func (s Series) drawable() []Point {
	return slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !finite(p.X) || !finite(p.Y) })
}

func (l Line) draw(c *canvas, series Series, ink Ink, x, y scale) {
	points := series.drawable()
	places := make([]xy, len(points))
	for i, point := range points {
		places[i] = xy{x.percent(point.X), y.pixel(point.Y)}
	}
	c.add(`<g class="%v">`, ink)
	radius := 5.5
	if !series.Loose && len(points) > 1 {
		c.path("line", lineHeight, places)
		radius = 4
	}
	if series.Loose || len(points) <= maxDots {
		for i, point := range points {
			if point.Low < point.High {
				c.vertical("spread", places[i].x, y.pixel(point.High), y.pixel(point.Low))
			}
			c.add(`<circle cx="%v%%" cy="%v" r="%v">`, places[i].x, places[i].y, radius)
			c.tip(cmp.Or(point.Detail, l.Y.format(point.Y)+" at "+l.X.format(point.X)))
			c.add(`</circle>`)
		}
	}
	c.add(`</g>`)
}
