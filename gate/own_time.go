package gate

import "github.com/tokenlag/tokenlag/internal/metric"

// ownTimeMeasurement holds the floor to the medians as measured. Own times are short and scatter widely,
// so a few milliseconds more make a large ratio in the quick requests, which overstates them at the median.
func (c comparison) ownTimeMeasurement(m metric.Metric) (measurement, bool) {
	found, measured := c.durationMeasurement(m, both(m.Figure))
	found.worse = found.worse && found.change().Rise() >= m.Floor
	return found, measured
}
