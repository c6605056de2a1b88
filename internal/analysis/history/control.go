package history

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// The control is a request that reaches no model, and so times the path alone. As in the gate, it
// may show a step that the path's noise hides, or name the side of one. It never excuses one.

func controlOf(r Round) float64 { return r.Control }

// allowForControl says where each step of the wait lies, and adds those that only show without the path's noise.
func (s *Series) allowForControl(wait track, steps []step, drift float64) []step {
	trips := s.roundTrips(wait, drift)
	for i := range steps {
		s.locate(&steps[i], trips)
	}
	usual := s.typical(Level{End: len(s.Rounds)}, controlOf)
	if usual == 0 {
		return steps
	}
	net := s.trackOf(metric.Of(metric.NetTTFT), wait.tolerance, func(r Round) (float64, bool) {
		ttft, has := r.Metrics[metric.TTFT]
		return max(ttft.Value-trips*(r.Control-usual), gate.LeastOwnShare*ttft.Value), has && r.Control > 0
	})
	if len(net.values) == 0 || !gate.Sharpens(stats.Jitter(wait.scaled()), stats.Jitter(net.scaled())) {
		return steps
	}
	for _, sharp := range s.stepsOf(net) {
		s.locate(&sharp, trips)
		steps = s.merge(steps, sharp)
	}
	return steps
}

// locate has the gate name the side of a step.
func (s *Series) locate(st *step, trips float64) {
	change := gate.WaitChange{By: st.moved(), Control: s.around(*st, controlOf), Trips: trips, Net: st.Metric == metric.NetTTFT}
	change.UnderLoad = s.Rounds[st.after.Start].UnderLoad
	for _, name := range gate.WaitStages {
		before, now := s.stageTimes(st.before, name), s.stageTimes(st.after, name)
		if len(before) > 0 && len(now) > 0 {
			times := finding.Change{Before: stats.Median(before), Now: stats.Median(now)}
			change.Stages = append(change.Stages, finding.Stage{Name: name, Change: times})
		}
	}
	st.Where, st.Evidence = change.Side()
}

func (s *Series) stageTimes(level Level, name string) (times []float64) {
	for _, round := range s.Rounds[level.Start:level.End] {
		if ms, reported := round.Stages[name]; reported {
			times = append(times, ms)
		}
	}
	return times
}

// merge adds a step that was found with the network allowed for. Where the plain wait
// shows the same one nearby, the sharper search only mends its date.
func (s *Series) merge(steps []step, sharp step) []step {
	const nearby = 2 * stats.Lasting
	same := slices.IndexFunc(steps, func(st step) bool {
		return st.Metric == metric.TTFT && max(st.At-sharp.At, sharp.At-st.At) <= nearby && (st.moved() > 0) == (sharp.moved() > 0) &&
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
	wait, control := s.around(sharp, valueOf(metric.TTFT)), s.across(sharp, controlOf)
	if (wait.Now-wait.Before)/sharp.moved() <= 0 || gate.OtherRoute(max(control, 1), min(control, 1)) {
		return steps
	}
	return append(steps, sharp)
}

// roundTrips gives the gate steady rounds: the ordinary ones, each by how far it lies from its own level.
func (s *Series) roundTrips(wait track, drift float64) float64 {
	var controls, waits []float64
	for i, span := range wait.spans() {
		level, usualControl := wait.levels[i], s.typical(span, controlOf)
		for at := level.Start; at < level.End; at++ {
			if control := s.Rounds[wait.at[at]].Control; control > 0 && !level.Outlier(wait.scale(wait.values[at])) {
				controls = append(controls, control-usualControl)
				waits = append(waits, wait.values[at]-span.Value)
			}
		}
	}
	return gate.RoundTrips(controls, waits, drift*stats.Median(wait.values))
}
