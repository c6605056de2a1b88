package gate

import (
	"math"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// A shift is how far a metric moved, on a scale where its noise is even: logs
// for durations, arcsines for shares.
type shift struct {
	from, to float64
	// noise is the standard deviation of to − from when nothing has changed,
	// and freedom the degrees of freedom that it rests on.
	noise, freedom float64
	// sampling is the part of the noise that more runs would shrink.
	sampling float64
	p        float64
	// step is the usual change from one round to the next, which neither a trend nor a new level raises much.
	step float64
	// wild are the rounds left out, the farthest first.
	wild []summary
}

func (s shift) size() float64 { return s.to - s.from }

// significantFrom is the size at which the p-value falls to the level.
func (s shift) significantFrom(level float64) float64 {
	return stats.Deviations(level, s.freedom) * s.noise
}

func logs(values []float64) []float64 {
	for i, value := range values {
		values[i] = math.Log(value)
	}
	return values
}

// exp undoes a log, within bounds that keep every result finite.
func exp(x float64) float64 { return math.Exp(min(max(x, -60), 60)) }
