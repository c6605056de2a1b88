package chart

import (
	"html/template"
	"math"
	"slices"
)

// A Trend follows a figure over evenly spaced places, such as nights. Its paths are written
// in those places, so a picture that gains one keeps nearly all its text, and Git stores it cheaply.
type Trend struct {
	// Description stands in for the picture in a screen reader.
	Description string
	// Places counts them. Ticks and Marks are at places, from 0.
	Places int
	Ticks  []Tick
	Y      Axis
	// Points rise in X. The line breaks where a place has none.
	Points []Point
	// Name, Band and Tail say what the line is, the band from each point's Low to its High, and the line through their Tails.
	Name, Band, Tail string
	// Levels are drawn as one stair, and named by their ink.
	Levels     []Stretch
	LevelNames map[Ink]string
	// Picked are points that stand out.
	Picked []Series
	// Marks are lines from top to bottom, and Pins small signs on the axis.
	Marks, Pins []Mark
	// Blanks are shaded from top to bottom, and Flagged along the axis.
	Blanks, Flagged []Stretch
}

// A Stretch is the places from From to To, both included.
type Stretch struct {
	From, To int
	// Value is the height of a level. Its Label stands at the step into it, and that of any other stretch in the legend.
	Value float64
	Label string
	Ink   Ink
}

const (
	// leastSpan is the least ratio from the bottom of a log axis to its top, so that noise looks like noise.
	leastSpan = 1.5
	// stepRoom is the room above the plot for the labels of steps, in pixels.
	stepRoom     = 18.0
	stepSpacing  = 14.0
	pickedRadius = 4.5
)

// HTML draws the chart.
func (t Trend) HTML() template.HTML {
	x, y := scale{low: -0.5, high: float64(t.Places) - 0.5, ticks: t.Ticks}, t.fitY(true)
	var c canvas
	c.add(`<div class="chart trend"><div class="plot gutter"><svg height="%v" role="img" aria-label="%v">`,
		lineHeight+axisHeight, t.Description)
	keys := []key{{"stroke ink0", t.Name}, {"band ink0", t.Band}}
	for _, blank := range t.Blanks {
		c.stretch("blank", x, blank, 0, lineHeight)
	}
	for _, tick := range y.ticks {
		c.horizontal("grid", y.pixel(tick.Value))
		c.add(`<text x="-8" y="%v" text-anchor="end">%v</text>`, y.pixel(tick.Value)+4, tick.Label)
	}
	c.bottomAxis(x, lineHeight)
	t.drawPaths(&c, y, lineHeight, true)
	keys = append(keys, t.drawTail(&c, y)...)
	for _, level := range t.Levels {
		keys = append(keys, key{"level " + string(level.Ink), t.LevelNames[level.Ink]})
	}
	t.labelSteps(&c, x)
	for _, mark := range t.Marks {
		c.vertical("mark", x.percent(mark.Value), 0, lineHeight)
		keys = append(keys, key{"mark", mark.Label})
	}
	if t.Places <= maxDots {
		c.dots(Series{Ink: Main, Points: t.Points}, x, y, 2.5)
	}
	for _, picked := range t.Picked {
		if len(picked.drawable()) > 0 {
			c.dots(picked, x, y, pickedRadius)
			keys = append(keys, key{"dot " + string(picked.Ink), picked.Name})
		}
	}
	for _, flagged := range t.Flagged {
		c.stretch("flag alert", x, flagged, lineHeight-4, 4)
		keys = append(keys, key{"flag alert", flagged.Label})
	}
	for _, blank := range t.Blanks {
		keys = append(keys, key{"blank", blank.Label})
	}
	keys = append(keys, t.drawPins(&c, x)...)
	c.add(`</svg></div>`)
	c.legend(keys)
	c.add(`</div>`)
	return c.html()
}

func (t Trend) fitY(banded bool) scale {
	var values []float64
	if banded {
		values = t.tailsToFit()
	}
	for _, point := range t.Points {
		values = append(values, point.Y)
		if banded && point.Low < point.High {
			// A round with a long tail must not flatten all the others.
			values = append(values, max(point.Low, point.Y/leastSpan), min(point.High, point.Y*leastSpan))
		}
	}
	if !t.Y.Log {
		const leastShare = 0.1
		return t.Y.fit(append(values, leastShare))
	}
	if len(values) > 0 {
		low, high := slices.Min(values), slices.Max(values)
		spare := math.Sqrt(max(1, leastSpan*low/high))
		// The ends move in steps, so that most new points leave the scale as it was.
		const grain = 16
		values = []float64{math.Exp2(math.Floor(grain*math.Log2(low/spare)) / grain), math.Exp2(math.Ceil(grain*math.Log2(high*spare)) / grain)}
	}
	return t.Y.fit(values)
}

// drawPaths draws the band, the line and the levels.
func (t Trend) drawPaths(c *canvas, y scale, height float64, banded bool) {
	pixel, runs := tenths(y, height), unbroken(t.Points)
	c.add(`<svg viewBox="-0.5 0 %v %v" height="%v" preserveAspectRatio="none" class="ink0">`, t.Places, height, height)
	if banded && t.Band != "" {
		c.add(`<path class="band" d="`)
		for _, run := range runs {
			c.add(`M%v %v `, run[0].X-0.3, pixel(run[0].High))
			for _, point := range run {
				c.add(`%v %v `, point.X, pixel(point.High))
			}
			last := run[len(run)-1]
			c.add(`%v %v %v %v `, last.X+0.3, pixel(last.High), last.X+0.3, pixel(last.Low))
			for _, point := range slices.Backward(run) {
				c.add(`%v %v `, point.X, pixel(point.Low))
			}
			c.add(`%v %vZ`, run[0].X-0.3, pixel(run[0].Low))
		}
		c.add(`"/>`)
	}
	c.add(`<path class="course" d="`)
	for _, run := range runs {
		c.add(`M%v %v `, run[0].X, pixel(run[0].Y)) // twice, so that a lone point shows
		for _, point := range run {
			c.add(`%v %v `, point.X, pixel(point.Y))
		}
	}
	c.add(`"/>`)
	for i, level := range t.Levels {
		from := t.Levels[max(i-1, 0)].Value
		left, right := float64(level.From)-0.5, float64(level.To)+0.5
		c.add(`<path class="level %v" d="M%v %vV%vH%v"/>`, level.Ink, left, pixel(from), pixel(level.Value), right)
	}
	c.add(`</svg>`)
}

// tenths places a value to a tenth of a pixel.
func tenths(y scale, height float64) func(float64) float64 {
	return func(value float64) float64 { return math.Round(10*height*(1-y.share(value))) / 10 }
}

// unbroken splits points where a place has none.
func unbroken(points []Point) (runs [][]Point) {
	for i, start := 1, 0; i <= len(points); i++ {
		if i == len(points) || points[i].X > points[i-1].X+1 {
			runs, start = append(runs, points[start:i]), i
		}
	}
	return runs
}

// labelSteps writes the latest first, and leaves out a label that would touch another.
func (t Trend) labelSteps(c *canvas, x scale) {
	previous := math.Inf(1)
	for _, level := range slices.Backward(t.Levels) {
		at := x.percent(float64(level.From) - 0.5)
		if level.Label == "" {
			continue
		}
		c.vertical("step", at, -2, lineHeight)
		if previous-at >= stepSpacing {
			c.add(`<text class="step %v" x="%v%%" y="%v" text-anchor="middle">%v</text>`, level.Ink, at, 12-stepRoom, level.Label)
			previous = at
		}
	}
}

func (c *canvas) stretch(class string, x scale, s Stretch, top, height float64) {
	left := x.percent(float64(s.From) - 0.5)
	c.add(`<rect class="%v" x="%v%%" width="%v%%" y="%v" height="%v">`, class, left, x.percent(float64(s.To)+0.5)-left, top, height)
	c.tip(s.Label)
	c.add(`</rect>`)
}

func (c *canvas) dots(series Series, x, y scale, radius float64) {
	c.add(`<g class="%v">`, series.Ink)
	for _, point := range series.drawable() {
		c.add(`<circle cx="%v%%" cy="%v" r="%v">`, x.percent(point.X), y.pixel(point.Y), radius)
		c.tip(point.Detail)
		c.add(`</circle>`)
	}
	c.add(`</g>`)
}
