package chart

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// mostNamedPins is how many pins the legend names, the latest ones. Each has its tip.
const mostNamedPins = 3

func (t Trend) tailed() []Point {
	return slices.DeleteFunc(slices.Clone(t.Points), func(point Point) bool { return point.Tail == 0 })
}

// tailsToFit makes room for nine tails in ten, so that one wild round does not flatten all the others.
func (t Trend) tailsToFit() []float64 {
	var tails []float64
	for _, point := range t.tailed() {
		tails = append(tails, point.Tail)
	}
	if len(tails) == 0 {
		return nil
	}
	slices.Sort(tails)
	return []float64{min(tails[len(tails)-1], leastSpan*stats.Quantile(tails, 0.9))}
}

func (t Trend) drawTail(c *canvas, y scale) []key {
	points, pixel, label := t.tailed(), tenths(y, lineHeight), t.Tail
	if len(points) == 0 {
		return nil
	}
	c.add(`<svg viewBox="-0.5 0 %v %v" height="%v" preserveAspectRatio="none" class="ink3"><path class="tail" d="`,
		t.Places, lineHeight, lineHeight)
	for _, run := range unbroken(points) {
		c.add(`M%v %v `, run[0].X-0.1, pixel(run[0].Tail)) // so that a lone point shows
		for _, point := range run {
			c.add(`%v %v `, point.X, pixel(point.Tail))
		}
	}
	c.add(`"/></svg>`)
	if slices.ContainsFunc(points, func(point Point) bool { return point.Tail > y.high }) {
		label += ", cut off at the top"
	}
	return []key{{"stroke ink3", label}}
}

func (t Trend) drawPins(c *canvas, x scale) []key {
	var keys []key
	for _, pin := range t.Pins {
		c.add(`<svg x="%v%%" y="%v"><path class="pin" d="M-5 0h10L0-9Z">`, x.percent(pin.Value), lineHeight)
		c.tip(pin.Label)
		c.add(`</path></svg>`)
		keys = append(keys, key{"pin", pin.Label})
	}
	return keys[max(len(keys)-mostNamedPins, 0):]
}
