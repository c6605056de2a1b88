package chart

import (
	"math"
	"regexp"
	"strconv"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// maxTicks is as many labels as fit side by side on a phone.
const maxTicks = 5

// axisHeight is the room for the labels under a plot, in pixels.
const axisHeight = 22.0

// An Axis says how values are placed and written.
type Axis struct {
	Title string
	// Format writes a value. Nil writes the bare number.
	Format func(float64) string
	// Log places values by ratio and fits their range. Otherwise the axis starts at zero.
	Log bool
	// Ticks replace the computed ones, and the axis then spans just them and the
	// data. Five short labels fit a phone.
	Ticks []Tick
}

// A Tick is a label on an axis.
type Tick struct {
	Value float64
	Label string
}

// A Mark is a reference line, such as a target. One without a label is not drawn.
type Mark struct {
	Value float64
	Label string
}

func (m Mark) drawn() bool { return m.Label != "" && finite(m.Value) }

func (a Axis) format(value float64) string {
	if a.Format == nil {
		return strconv.FormatFloat(stats.Significant(value, 4), 'f', -1, 64)
	}
	return a.Format(value)
}

// A scale is an axis fitted to data.
type scale struct {
	low, high float64
	log       bool
	ticks     []Tick
}

// share places a value between 0 and 1.
func (s scale) share(value float64) float64 {
	value = min(max(value, s.low), s.high)
	if s.log {
		return math.Log(value/s.low) / math.Log(s.high/s.low)
	}
	return (value - s.low) / (s.high - s.low)
}

func (s scale) percent(value float64) float64 { return 100 * s.share(value) }

// fit returns a scale that holds every finite value.
func (a Axis) fit(values []float64) scale {
	s := scale{low: math.Inf(1), high: math.Inf(-1), log: a.Log, ticks: a.Ticks}
	for _, tick := range a.Ticks {
		s.include(tick.Value)
	}
	for _, value := range values {
		s.include(value)
	}
	if s.low > s.high {
		s.low, s.high = 1, 1
	}
	switch {
	case a.Log:
		margin := max(math.Pow(s.high/s.low, 0.08), 1.05)
		s.low, s.high = s.low/margin, s.high*margin
	case a.Ticks != nil:
		margin := (s.high - s.low) * 0.05
		if margin == 0 {
			margin = 1
		}
		s.low, s.high = s.low-margin, s.high+margin
	default:
		s.low, s.high = min(s.low, 0), max(s.high, 0)*1.05
		if s.low == s.high {
			s.high = 1
		}
	}
	if a.Ticks == nil {
		s.ticks = a.label(s.roundValues())
	}
	return s
}

func (s *scale) include(value float64) {
	if finite(value) && (value > 0 || !s.log) {
		s.low, s.high = min(s.low, value), max(s.high, value)
	}
}

// idleZeros matches decimals that end in zero, as in "20.0 ms" and "0.50 ms".
var idleZeros = regexp.MustCompile(`(\d)(?:\.0+|(\.\d*[1-9])0+)(\D|$)`)

// label leaves out a value that would read the same as its neighbour, or as nothing.
func (a Axis) label(values []float64) []Tick {
	var ticks []Tick
	for _, value := range values {
		label := idleZeros.ReplaceAllString(a.format(value), "$1$2$3")
		if label != "" && (len(ticks) == 0 || label != ticks[len(ticks)-1].Label) {
			ticks = append(ticks, Tick{value, label})
		}
	}
	return ticks
}

func (s scale) roundValues() []float64 {
	if !s.log || s.high/s.low < 6 {
		return evenSteps(s.low, s.high)
	}
	for _, mantissas := range [][]float64{{1, 2, 5}, {1, 3}, {1}} {
		if values := decades(s.low, s.high, 1, mantissas); len(values) <= maxTicks {
			return values
		}
	}
	return decades(s.low, s.high, math.Floor(math.Log10(s.high/s.low)/maxTicks)+1, []float64{1})
}

func evenSteps(low, high float64) []float64 {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/maxTicks)))
	for _, factor := range []float64{1, 2, 5, 10, 20} {
		if math.Floor(high/(step*factor))-math.Ceil(low/(step*factor)) < maxTicks {
			step *= factor
			break
		}
	}
	var values []float64
	for i := range maxTicks {
		if value := stats.Significant((math.Ceil(low/step)+float64(i))*step, 12); value <= high {
			values = append(values, value)
		}
	}
	return values
}

func decades(low, high, stride float64, mantissas []float64) []float64 {
	var values []float64
	for power := math.Floor(math.Log10(low)); power <= min(math.Log10(high), 308); power += stride {
		for _, mantissa := range mantissas {
			if value := mantissa * math.Pow(10, power); value >= low && value <= high {
				values = append(values, value)
			}
		}
	}
	return values
}

// minLabelSpacing is the width of a label on a phone, in percent of the plot.
const minLabelSpacing = 18.0

// bottomAxis draws a line at y with its labels below, leaving out one that would
// touch its neighbour.
func (c *canvas) bottomAxis(s scale, y float64) {
	c.horizontal("axis", y)
	previous := math.Inf(-1)
	for _, tick := range s.ticks {
		x := s.percent(tick.Value)
		if math.Abs(x-previous) < minLabelSpacing {
			continue
		}
		previous = x
		c.vertical("axis", x, y, y+4)
		c.add(`<text x="%v%%" y="%v" text-anchor="middle">%v</text>`, x, y+17, tick.Label)
	}
}

func (c *canvas) axisTitle(class, title string) {
	if title != "" {
		c.add(`<div class="axis-title %v">%v</div>`, class, title)
	}
}
