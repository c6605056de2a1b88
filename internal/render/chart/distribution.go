package chart

import (
	"html/template"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Distribution overlays the shapes of samples on a logarithmic axis, where a
// slowdown by some factor moves a shape and does not stretch it.
type Distribution struct {
	// Description stands in for the picture in a screen reader.
	Description string
	// Format writes a value.
	Format  func(float64) string
	Samples []Sample
}

// A Sample is one shape, with a line at its median.
type Sample struct {
	Name   string
	Ink    Ink
	Values []float64
}

const (
	curveHeight = 84.0
	curvePoints = 120
	rugHeight   = 9.0
	// maxRug is the most values that still get a tick each.
	maxRug = 100
	// maxCurveValues bounds the work for a large sample.
	maxCurveValues = 1000
	// leastValue stands in for zero, which has no logarithm.
	leastValue = 0.001
	// deepest is how far below its median a value is drawn at most. Chunks that
	// arrive together would otherwise take most of the axis.
	deepest = 100
	// leastReach is the ratio that the axis spans at least, to either side, so
	// that a change of a few percent does not look like a large one.
	leastReach = 1.25
)

// A density is a sample's logarithms, smoothed with a Gaussian kernel.
type density struct {
	Sample
	median    float64
	logs      []float64
	bandwidth float64
}

func newDensity(sample Sample) density {
	sorted := stats.Sorted(sample.Values)
	d := density{Sample: sample, median: stats.Quantile(sorted, 0.5)}
	for _, value := range stats.Thin(sorted, maxCurveValues) {
		d.logs = append(d.logs, math.Log(max(value, d.median/deepest, leastValue)))
	}
	// Silverman's rule, from the quartiles so that an outlier does not flatten the shape.
	spread := (stats.Quantile(d.logs, 0.75) - stats.Quantile(d.logs, 0.25)) / 1.34
	d.bandwidth = max(0.9*spread*math.Pow(float64(len(d.logs)), -0.2), 0.005)
	return d
}

// outline traces the density from the axis back to the axis, its peak at the top.
func (d density) outline(x scale) []xy {
	low, span := math.Log(x.low), math.Log(x.high/x.low)
	bandwidth := max(d.bandwidth, 1.5*span/curvePoints)
	heights := make([]float64, curvePoints+1)
	for i := range heights {
		for _, value := range d.logs {
			distance := (low + span*float64(i)/curvePoints - value) / bandwidth
			heights[i] += math.Exp(-distance * distance / 2)
		}
	}
	peak := slices.Max(heights)
	visible := func(i int) bool { return i >= 0 && i < len(heights) && heights[i] > peak/1000 }
	var points []xy
	for i, height := range heights {
		if visible(i-1) || visible(i) || visible(i+1) {
			points = append(points, xy{100 * float64(i) / curvePoints, curveHeight * (1 - height/peak)})
		}
	}
	return slices.Concat([]xy{{points[0].x, curveHeight}}, points, []xy{{points[len(points)-1].x, curveHeight}})
}

// HTML draws the chart. A sample without values is left out.
func (d Distribution) HTML() template.HTML {
	var densities []density
	var ends []float64
	for _, sample := range d.Samples {
		if len(sample.Values) > 0 {
			density := newDensity(sample)
			densities = append(densities, density)
			ends = append(ends, math.Exp(density.logs[0]-density.bandwidth), math.Exp(slices.Max(density.logs)+density.bandwidth))
		}
	}
	if len(ends) > 0 {
		middle := math.Sqrt(slices.Min(ends) * slices.Max(ends))
		ends = append(ends, middle/leastReach, middle*leastReach)
	}
	axis := Axis{Format: d.Format, Log: true}
	x := axis.fit(ends)

	var body canvas
	var keys []key
	inks, bottom := palette{}, curveHeight
	for _, density := range densities {
		ink := inks.ink(density.Name, density.Ink)
		body.add(`<g class="%v">`, ink)
		body.path("area", curveHeight, density.outline(x))
		body.vertical("median", x.percent(density.median), 0, curveHeight)
		if len(density.logs) <= maxRug {
			places := make([]float64, len(density.logs))
			for i, value := range density.logs {
				places[i] = x.percent(math.Exp(value))
			}
			body.ticks("rug", places, bottom+3, rugHeight-3)
			bottom += rugHeight
		}
		body.add(`</g>`)
		keys = append(keys, key{"box " + string(ink), density.Name + ": median " + axis.format(density.median)})
	}
	if bottom > curveHeight {
		bottom += 3
	}
	body.bottomAxis(x, bottom)

	var c canvas
	c.add(`<div class="chart"><div class="plot"><svg height="%v" role="img" aria-label="%v">%v</svg></div>`,
		bottom+axisHeight, d.Description, body.html())
	c.legend(keys)
	c.add(`</div>`)
	return c.html()
}

// ticks draws a short upright line at each place, in rising order. Of places
// closer than any screen could show, it draws the first.
func (c *canvas) ticks(class string, places []float64, top, height float64) {
	const resolution = 0.1
	c.add(`<svg viewBox="0 0 100 %v" y="%v" height="%v" preserveAspectRatio="none"><path class="%v" d="`, height, top, height, class)
	previous := math.Inf(-1)
	for _, x := range places {
		if x-previous >= resolution {
			c.add(`M%v 0v%v`, x, height)
			previous = x
		}
	}
	c.add(`"/></svg>`)
}
