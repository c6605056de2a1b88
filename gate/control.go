package gate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// The control is a request beside each run that reaches no model, and so times the path alone.

// A path is what the control says of the reference's rounds and of the current one.
type path struct {
	// rounds holds the control's median in each round that has one, by place in the reference.
	rounds map[int]stats.Estimate
	// before is their mean.
	before float64
	now    stats.Estimate
	// trips is how many milliseconds of TTFT come with one of the control.
	trips float64
}

// pathOf is nil unless both sides have a control.
func (c comparison) pathOf() *path {
	rounds, current, measured := c.centres(both(metric.Control), stats.MedianCentre)
	if !measured {
		return nil
	}
	inMillis := func(log stats.Estimate) stats.Estimate {
		return stats.Estimate{Value: exp(log.Value), Error: exp(log.Value) * log.Error}
	}
	p := &path{rounds: map[int]stats.Estimate{}, now: inMillis(current)}
	var controls, waits []float64
	for _, round := range rounds {
		p.rounds[round.round] = inMillis(round.Estimate)
		controls = append(controls, exp(round.Value))
		waits = append(waits, metric.Wait.Typical(answers(c.reference[round.round])))
	}
	if !c.paired && OtherRoute(slices.Min(controls), p.now.Value) {
		return nil
	}
	p.before = stat.Mean(controls, nil)
	// Further round trips must fit into the wait.
	p.trips = min(RoundTrips(controls, waits, c.options.Drift*c.before.ttft), max(1, c.before.ttft/p.before))
	return p
}

// OtherRoute reports whether a control is so much quicker than another that it cannot take the same route.
func OtherRoute(slower, quicker float64) bool { return doubled*quicker < slower }

// Sharpens reports whether allowing for the control leaves so much less of the wait's noise that it is worth a second test.
func Sharpens(noise, left float64) bool { return markedly*left <= noise }

// RoundTrips is how many milliseconds of the wait come with one of the control, given their medians in steady rounds and
// the wait's assumed drift. It is 1 unless the rounds clearly show another slope, as where each request opens a connection.
func RoundTrips(controls, waits []float64, driftMillis float64) float64 {
	k := float64(len(controls))
	freedom := k - 2 // A line takes two.
	if freedom < 1 || stat.Variance(controls, nil) == 0 {
		return 1
	}
	offset, slope := stat.LinearRegression(controls, waits, nil, false)
	squares := 0.0
	for i := range controls {
		residual := waits[i] - offset - slope*controls[i]
		squares += residual * residual
	}
	scatter := max(math.Sqrt(squares/freedom), LeastOwnShare*driftMillis)
	if math.Abs(slope-1) <= stats.Deviations(intervalTail, freedom)*scatter/math.Sqrt(stat.Variance(controls, nil)*(k-1)) {
		return 1
	}
	return max(slope, 0)
}

// netMeasurement holds each round's TTFT against what its path alone would make of the baseline's.
// Only the server's part of TTFT is then assumed to drift.
// So sharp a test would fail on a slow spell, and therefore takes the lower quartile.
func (c comparison) netMeasurement(m metric.Metric) (measurement, bool) {
	ttft, measured := c.found[metric.TTFT]
	if !measured || c.path == nil || c.paired {
		return measurement{}, false
	}
	allowing := func(wait, control stats.Estimate) stats.Estimate {
		expected := max(ttft.baseline+c.path.trips*(control.Value-c.path.before), LeastOwnShare*ttft.baseline)
		return stats.Estimate{
			Value: wait.Value - math.Log(expected/ttft.baseline),
			Error: math.Hypot(wait.Error, c.path.trips*control.Error/ttft.baseline),
		}
	}
	all, current, _ := c.centres(ttft.reading, stats.LowerQuartile)
	var rounds []summary
	for _, round := range all {
		if control, has := c.path.rounds[round.round]; has {
			round.Estimate = allowing(round.Estimate, control)
			rounds = append(rounds, round)
		}
	}
	if len(rounds) == 0 {
		return measurement{}, false
	}
	ownShare := max(LeastOwnShare, 1-c.pathShare(ttft.baseline))
	s := shiftFromRounds(rounds, allowing(current, c.path.now), c.driftOf(m, rounds, ownShare))
	s.from, s.to = ttft.from, ttft.from+s.size() // It is shown at the median's scale, as TTFT is.
	found := c.asDuration(m, s)
	found.repeats = !Sharpens(ttft.significantFrom(intervalTail), found.significantFrom(intervalTail))
	return found, true
}

// pathShare is the share of TTFT that the control stands for. The jitter of a shared path
// shows in TTFT too, so a control that scatters markedly more than TTFT does is mostly its own noise.
func (c comparison) pathShare(ttft float64) float64 {
	scatter := func(f metric.Figure) float64 {
		var widths []float64
		for round := range c.path.rounds {
			if sorted := stats.Sorted(f.Of(c.reference[round])); len(sorted) > 0 {
				widths = append(widths, stats.Quantile(sorted, 0.75)-stats.Quantile(sorted, 0.25))
			}
		}
		return max(stats.Median(widths), metric.Together)
	}
	shared := min(1, markedly*scatter(metric.Wait)/scatter(metric.Control))
	trust := shared * shared // It is a share of the control's variance.
	if c.path.trips*c.path.before > ttft {
		return trust * ttft / (c.path.trips * c.path.before) // It does work of its own, which TTFT does not hold.
	}
	return trust * c.path.trips * c.path.before / ttft
}
