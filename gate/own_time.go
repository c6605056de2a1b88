package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// Time can move between the app and its model calls while nobody waits any longer or less. An app may do by itself what it asked
// a model for, and work that runs beside a call counts as the wait for that call.

// ownTimeMeasurement holds the floor to the medians as measured. Own times are short and scatter widely,
// so a few milliseconds more make a large ratio in the quick requests, which overstates them at the median.
func (c comparison) ownTimeMeasurement(m metric.Metric) (measurement, bool) {
	own, _ := c.typical(m.Figure)
	r, repaid := both(m.Figure), min(c.savedOnCalls(own.Rise()), max(own.Rise(), 0))
	if repaid > 0 {
		r.now = func(s Sample) (float64, bool) {
			value, timed := m.Figure(s)
			return value * (1 - repaid/own.Now), timed
		}
	}
	found, measured := c.readAs(m, m.Figure, r)
	found.worse = found.worse && found.change().Rise()-repaid >= m.Floor
	found.better = found.better && c.addedCalls() < 1
	return found, measured
}

// addedCalls is how many more calls the first text now waits for.
func (c comparison) addedCalls() float64 {
	awaited, _ := c.typical(metric.Of(metric.CallsBeforeText).Figure)
	return awaited.Rise()
}

func (c comparison) scripted() bool {
	return slices.ContainsFunc(c.current, func(s Sample) bool { return s.App.Scripted })
}

// savedOnCalls is how much less the first text waits for the model by the app's doing. A real model may just have had a good day.
// Nothing is saved where the text no longer comes from the model's stream, and may come from another model.
// A text that the app writes by itself, such as a status, takes no noticeable time.
func (c comparison) savedOnCalls(ownRise float64) float64 {
	waited, _ := c.typical(metric.ModelWait)
	unstreamed := func(samples []Sample) bool {
		return slices.ContainsFunc(samples, func(s Sample) bool { return s.App.Unstreamed })
	}
	switch saved := -waited.Rise(); {
	case saved < noticeable, !c.scripted() && c.addedCalls() > -1:
		return 0
	case waited.Now <= metric.Resolution && ownRise >= noticedWait:
		return 0
	case unstreamed(c.current) && !slices.ContainsFunc(c.reference, unstreamed):
		return 0
	default:
		return saved
	}
}

// toleranceOfWait holds the whole wait to what the app's own time may grow by, where the first text waits for more
// scripted calls than before. An added call would otherwise hide whatever the app does beside it.
func (c comparison) toleranceOfWait(usual float64) float64 {
	if !c.scripted() || c.addedCalls() < 1 {
		return usual
	}
	options, m := c.options.forMetric(metric.Of(metric.OwnTime))
	own, _ := c.typical(m.Figure)
	text, _ := c.typical(metric.TextOrEnd)
	return min(usual, max(m.Floor, options.Tolerance*own.Before)/text.Before)
}
