package render

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// Measured is a Result whose figures a monitoring system can take.
type Measured interface{ Gauges() []Gauge }

// A Gauge is one figure under each set of labels.
type Gauge struct {
	// Name has dots between its parts and no unit, as OpenTelemetry writes it.
	Name, Help string
	Unit       Unit
	Points     []Point
}

// A Unit is written as OpenTelemetry writes it. A count has none.
type Unit string

// The units.
const (
	Seconds Unit = "s"
	Ratio   Unit = "1"
)

// A Point is one value of a Gauge.
type Point struct {
	Labels []Label
	Value  float64
}

// AddLabel leaves out an empty value, which to Prometheus is the same as none.
func (p *Point) AddLabel(name, value string) {
	if value != "" {
		p.Labels = append(p.Labels, Label{name, safe.Line(value)})
	}
}

// Label returns the value of one of the point's labels, or "".
func (p *Point) Label(name string) string {
	for _, label := range p.Labels {
		if label.Name == name {
			return label.Value
		}
	}
	return ""
}

// A Label has a name of lower-case letters, digits and underscores, and any text as its value.
type Label struct{ Name, Value string }

// Gauges gathers points by their gauge, in the order in which the gauges first appear.
type Gauges struct {
	All    []Gauge
	places map[string]int
	taken  map[string]bool
}

// Add leaves out NaN, which stands for what was not measured. Of two points with
// the same labels it keeps the first, since a scraper refuses the whole file for them.
func (g *Gauges) Add(gauge Gauge, value float64, labels ...Label) {
	if math.IsNaN(value) {
		return
	}
	var point Point
	for _, label := range labels {
		point.AddLabel(label.Name, label.Value)
	}
	if g.places == nil {
		g.places, g.taken = map[string]int{}, map[string]bool{}
	}
	series := gauge.Name + point.labelText()
	if g.taken[series] {
		return
	}
	if _, known := g.places[gauge.Name]; !known {
		g.places[gauge.Name], g.All = len(g.All), append(g.All, gauge)
	}
	g.taken[series], point.Value = true, value
	points := &g.All[g.places[gauge.Name]].Points
	*points = append(*points, point)
}

var (
	unitSuffixes = map[Unit]string{Seconds: "_seconds", Ratio: "_ratio"}
	labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// writePrometheus writes no timestamps, which the Pushgateway and the textfile collector refuse.
func writePrometheus(w io.Writer, o Output) error {
	var text strings.Builder
	for _, gauge := range o.Result.(Measured).Gauges() {
		name := strings.ReplaceAll(gauge.Name, ".", "_") + unitSuffixes[gauge.Unit]
		fmt.Fprintf(&text, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, gauge.Help)
		for _, point := range gauge.Points {
			fmt.Fprintf(&text, "%s%s %s\n", name, point.labelText(), strconv.FormatFloat(point.Value, 'f', -1, 64))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (p Point) labelText() string {
	if len(p.Labels) == 0 {
		return ""
	}
	pairs := make([]string, len(p.Labels))
	for i, label := range p.Labels {
		pairs[i] = label.Name + `="` + labelEscaper.Replace(label.Value) + `"`
	}
	return "{" + strings.Join(pairs, ",") + "}"
}
