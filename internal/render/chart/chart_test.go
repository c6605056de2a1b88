package chart

import (
	"encoding/xml"
	"errors"
	"html/template"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// attributes returns one attribute of every element of a kind, and fails on broken markup.
func attributes(t *testing.T, markup template.HTML, element, attribute string) []string {
	t.Helper()
	var values []string
	for decoder := xml.NewDecoder(strings.NewReader(string(markup))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			t.Fatalf("%v in %s", err, markup)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == element {
			for _, attr := range start.Attr {
				if attr.Name.Local == attribute {
					values = append(values, attr.Value)
				}
			}
		}
	}
}

func TestTicksAreRoundNumbers(t *testing.T) {
	for _, test := range []struct {
		axis   Axis
		values []float64
		want   string
	}{
		{Axis{}, []float64{130, 410}, "0 100 200 300 400"},
		{Axis{}, []float64{0.31}, "0 0.1 0.2 0.3"},
		{Axis{Log: true}, []float64{18, 230}, "20 50 100 200"},
		{Axis{Log: true}, []float64{0, 1, 10_000}, "1 10 100 1000 10000"},
		{Axis{Log: true}, []float64{200, 260}, "200 220 240 260"},
	} {
		var labels []string
		for _, tick := range test.axis.fit(test.values).ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != test.want {
			t.Errorf("ticks for %v = %s, want %s", test.values, got, test.want)
		}
	}
}

func TestAnyValuesLandOnTheScale(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.Map(rapid.Int64Range(0, 1e12), func(n int64) float64 { return float64(n) / 1000 })).Draw(t, "values")
		s := Axis{Log: rapid.Bool().Draw(t, "log")}.fit(append(values, math.NaN(), math.Inf(1)))
		if len(s.ticks) == 0 || len(s.ticks) > maxTicks {
			t.Fatalf("%d ticks", len(s.ticks))
		}
		for _, value := range values {
			if share := s.share(value); !(share >= 0 && share < 1) {
				t.Fatalf("%v lands at %v", value, share)
			}
		}
	})
}

func TestLinePlacesPointsAndTarget(t *testing.T) {
	markup := Line{
		Series: []Series{{Name: "<b>", Points: []Point{{X: 0, Y: 0}, {X: 1, Y: math.NaN()}, {X: 2, Y: 100}}}},
		Target: Mark{200, `"target" & more`},
	}.HTML()
	if diff := cmp.Diff([]string{"190", "99.52"}, attributes(t, markup, "circle", "cy")); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(string(markup), `<line class="target" x2="100%" y1="9.05"`) {
		t.Errorf("no target near the top of %s", markup)
	}
}

func TestBarsStackOnOneScaleAndShareInks(t *testing.T) {
	markup := Bars{Bars: []Bar{
		{Label: "<budget>", Segments: []Segment{{Name: "queue", Value: 21}, {Name: "prefill", Value: 21}}},
		{Segments: []Segment{{Name: "queue", Value: -1}, {Name: "prefill", Value: 84}, {Name: "over", Value: 16, Ink: Alert}}},
	}}.HTML()
	for attribute, want := range map[string][]string{
		"x":     {"0%", "20%", "0%", "80%"},
		"width": {"20%", "20%", "80%", "15.24%"},
		"class": {"segment ink0", "segment ink1", "segment ink1", "segment alert"},
	} {
		if diff := cmp.Diff(want, attributes(t, markup, "rect", attribute)); diff != "" {
			t.Errorf("%s: %s", attribute, diff)
		}
	}
}
