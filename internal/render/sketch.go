package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// sketchWidth keeps a sketch inside a comment on a phone.
const sketchWidth = 32

var sketchBars = []rune("·▁▂▃▄▅▆▇█")

// A SketchSeries is one line of a sketch.
type SketchSeries struct {
	Label  string
	Values []float64
}

// Sketch draws distributions as lines of bars over one axis, which the title labels. It is empty when a series has no values.
func Sketch(title string, format func(float64) string, series ...SketchSeries) string {
	low, high := math.Inf(1), math.Inf(-1)
	labels := []string{""}
	for _, s := range series {
		if len(s.Values) == 0 {
			return ""
		}
		// One outlier must not squeeze the rest into a single bar; it joins the last one.
		sorted := stats.Sorted(s.Values)
		low, high = min(low, stats.Quantile(sorted, 0.02)), max(high, stats.Quantile(sorted, 0.95))
		labels = append(labels, s.Label)
	}
	labels = padded(labels, false)
	var lines []string
	for i, s := range series {
		lines = append(lines, labels[i+1]+"  "+bars(s.Values, low, high))
	}
	axis := fmt.Sprintf("%s%*s", format(low), sketchWidth-len(format(low)), format(high))
	return strings.Join(append(lines, labels[0]+"  "+axis+"  "+title), "\n")
}

func bars(values []float64, low, high float64) string {
	counts := make([]float64, sketchWidth)
	for _, value := range values {
		position := 0.5
		if high > low {
			position = min(max((value-low)/(high-low), 0), 1)
		}
		counts[min(int(position*sketchWidth), sketchWidth-1)]++
	}
	tallest := slices.Max(counts)
	line := make([]rune, sketchWidth)
	for i, count := range counts {
		line[i] = sketchBars[int(math.Ceil(count/tallest*float64(len(sketchBars)-1)))]
	}
	return string(line)
}
