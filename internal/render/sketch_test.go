package render

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/text/words"
)

func TestSketchPutsEachDistributionOnOneAxis(t *testing.T) {
	got := Sketch("TTFT", words.Millis, SketchSeries{"baseline", []float64{100, 100}}, SketchSeries{"now", []float64{200, 200}})
	empty := strings.Repeat("·", sketchWidth-1)
	want := "baseline  █" + empty + "\nnow       " + empty + "█\n          100 ms                    200 ms  TTFT"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
