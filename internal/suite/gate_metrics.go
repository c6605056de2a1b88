package suite

import (
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A MetricGate is a [gate.METRIC] section.
type MetricGate struct {
	Tolerance *float64 `toml:"tolerance"`
	// Floor is a time for a duration, and a number for a share of the requests.
	Floor any `toml:"floor"`

	metric metric.Metric
	floor  *float64
}

// namedTable has the reader fill a [gate.METRIC] section, for any metric of the table.
func (g *Gate) namedTable(written string) (key string, into any, known bool) {
	for _, m := range metric.Table {
		if textfile.FoldKey(string(m.Key)) == textfile.FoldKey(written) {
			own := &MetricGate{metric: m}
			g.Metrics = append(g.Metrics, own)
			return string(m.Key), own, true
		}
	}
	return "", nil, false
}

func (*Gate) tableNames() []string {
	names := make([]string, len(metric.Table))
	for i, m := range metric.Table {
		names[i] = string(m.Key)
	}
	return names
}

func (*MetricGate) setDefaults() {}

func (g *MetricGate) validate() error {
	ofRequests := g.metric.CountsRequests()
	switch {
	case ofRequests && g.Tolerance != nil:
		return badKey("tolerance", "does not apply to a share of the requests; for a rise of 2 points write floor = 0.02")
	case g.Floor == nil:
	case ofRequests:
		share, isNumber := toNumber(g.Floor)
		if !isNumber || share < 0 || share >= 1 {
			return badKey("floor", "must be a share from 0 to below 1; for a rise of 2 points write 0.02")
		}
		g.floor = &share
	case g.metric.IsShare:
		return badKey("floor", "does not apply to %s; write a tolerance, or a floor in [gate.ttft]", g.metric.Key)
	default:
		floor, err := toDuration("floor", g.Floor)
		if err != nil {
			return badKey("floor", "%v", err)
		}
		if floor < 0 {
			return badKey("floor", `must be a time from 0 up, such as "1ms", not %v`, floor)
		}
		g.floor = new(millis(floor))
	}
	return checkTolerance(g.Tolerance)
}

// bounds is nil where no metric has a section.
func (g Gate) bounds() map[metric.Key]gate.Bounds {
	if len(g.Metrics) == 0 {
		return nil
	}
	bounds := map[metric.Key]gate.Bounds{}
	for _, own := range g.Metrics {
		bounds[own.metric.Key] = gate.Bounds{Tolerance: own.Tolerance, Floor: own.floor}
	}
	return bounds
}
