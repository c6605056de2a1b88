package history

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// The control is a request that reaches no model, and so times the path alone. As in the gate, it
// may show a step that the path's noise hides, or name the side of one. It never excuses one.

func controlOf(r Round) float64 { return r.Control }

// allowForControl says where each step of the wait lies, and adds those that only show without the path's noise.
func (s *Series) allowForControl(wait track, steps []step) []step {
	trips := s.roundTrips()
	for i := range steps {
		st := &steps[i]
		before, after := s.typical(st.before, controlOf), s.typical(st.after, controlOf)
		switch {
		case before == 0 || after == 0:
		case max(1, trips)*(after-before)/(st.After-st.Before) >= gate.GoodPart:
			st.Where = gate.OnPath
		default:
			st.Where = gate.InServer
		}
	}
	usual := s.typical(Level{End: len(s.Rounds)}, controlOf)
	if usual == 0 {
		return steps
	}
	net := s.trackOf(metric.Of(metric.NetTTFT), wait.tolerance, func(r Round) (float64, bool) {
		ttft, has := r.Metrics[metric.TTFT]
		return max(ttft.Value-trips*(r.Control-usual), gate.LeastOwnShare*ttft.Value), has && r.Control > 0
	})
	if len(net.values) == 0 || stats.Jitter(net.scaled()) > gate.Sharper*stats.Jitter(wait.scaled()) {
		return steps
	}
	for _, sharp := range s.stepsOf(net) {
		steps = s.merge(steps, sharp)
	}
	return steps
}

// merge adds a step that was found with the network allowed for. Where the plain wait
// shows the same one nearby, the sharper search only mends its date.
func (s *Series) merge(steps []step, sharp step) []step {
	const nearby = 2 * stats.Lasting
	rise := sharp.After - sharp.Before
	same := slices.IndexFunc(steps, func(st step) bool {
		return st.Metric == metric.TTFT && max(st.At-sharp.At, sharp.At-st.At) <= nearby && (st.After > st.Before) == (rise > 0) &&
			st.before.Start < sharp.At && sharp.At < st.after.End
	})
	if same >= 0 {
		st := &steps[same]
		st.Departure, st.before.End, st.after.Start = s.departure(sharp.At, metric.TTFT, st.Before, st.After), sharp.At, sharp.At
		levels := s.Levels[metric.TTFT]
		levels[same].End, levels[same+1].Start = sharp.At, sharp.At
		return steps
	}
	// A control that takes another route moves by itself, and the wait does not.
	waitOf := valueOf(metric.TTFT)
	if (s.typical(sharp.after, waitOf)-s.typical(sharp.before, waitOf))/rise <= 0 || s.across(sharp, controlOf) < gate.OtherRoute || s.across(sharp, controlOf) > 1/gate.OtherRoute {
		return steps
	}
	sharp.Where = gate.InServer
	return append(steps, sharp)
}

// roundTrips is how many milliseconds of the wait come with one of the control: the whole number
// that leaves the wait steadiest from round to round. It is above 1 where each request opens a connection.
func (s *Series) roundTrips() float64 {
	best, least := 0.0, math.Inf(1)
	for trips := 1.0; trips <= gate.MostTrips; trips++ {
		var left []float64
		for _, round := range s.Rounds {
			if ttft, has := round.Metrics[metric.TTFT]; has && round.Control > 0 {
				left = append(left, ttft.Value-trips*round.Control)
			}
		}
		if jitter := stats.Jitter(left); jitter < gate.Sharper*least {
			best, least = trips, jitter
		}
	}
	return best
}
