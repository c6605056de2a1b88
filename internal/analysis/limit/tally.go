package limit

import (
	"math"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A tally counts requests against a limit.
type tally struct {
	// read is nil for the limit on errors.
	read           metric.Figure
	bound, allowed float64

	values          []float64
	n, over, failed int
}

func newTally(limit suite.Limit) *tally {
	t := &tally{read: metric.Of(metric.Key(limit.Metric)).Figure, bound: limit.Bound(), allowed: 1 - limit.Percentile/100}
	if t.read == nil {
		t.allowed = t.bound
	}
	return t
}

func (t *tally) add(samples []gate.Sample, rateLimitsFail bool) *tally {
	for _, sample := range samples {
		switch {
		case metric.Excused(sample) && (!rateLimitsFail || sample.Failure != gate.RateLimited):
		case t.read == nil:
			t.count(!metric.Answered(sample))
		case sample.Failure == gate.TimedOut:
			// Its figure never came, so leaving it out would flatter the percentile.
			t.count(true)
		case !metric.Answered(sample):
			t.failed++
		default:
			if value, known := t.read(sample); known {
				t.values = append(t.values, value)
				t.count(value > t.bound)
			}
		}
	}
	return t
}

func (t *tally) count(over bool) {
	t.n++
	if over {
		t.over++
	}
}

func (t *tally) chance() float64 { return stats.BinomialTail(t.over, t.n, t.allowed) }

// figure is the share of errors, or else the percentile, with each timeout as the slowest and over the limit.
func (t *tally) figure() float64 {
	if t.n == 0 {
		return 0
	}
	if t.read == nil {
		return stats.Round(float64(t.over)/float64(t.n), 6)
	}
	values := stats.Sorted(t.values)
	slowest := t.bound * 1.001
	if len(values) > 0 {
		slowest = math.Max(slowest, values[len(values)-1])
	}
	for len(values) < t.n {
		values = append(values, slowest)
	}
	return stats.Round(stats.Quantile(values, 1-t.allowed), 6)
}
