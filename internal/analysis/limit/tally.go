package limit

import (
	"cmp"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A rule is what each request is held to.
type rule struct {
	key               metric.Key
	bound, percentile float64
	failuresAreOver   bool
}

// A tally counts requests against a limit.
type tally struct {
	rule
	// read is nil for the limit on errors.
	read    metric.Figure
	allowed float64
	// queued is set under load, where the requests that exceed a limit come in clumps.
	queued bool

	values          []float64
	marks           []mark
	n, over, failed int
}

type mark struct {
	run  int
	over bool
}

func newTally(limit rule) *tally {
	t := &tally{rule: limit, read: metric.Of(limit.key).Figure, allowed: 1 - limit.percentile/100}
	if t.read == nil {
		t.allowed = t.bound
	}
	return t
}

func (t *tally) add(samples []gate.Sample, rateLimitsFail bool) *tally {
	for _, sample := range samples {
		switch {
		case metric.Excused(sample) && (!rateLimitsFail || sample.Failure != metric.RateLimited):
		case t.read == nil:
			t.count(sample.Run, !metric.Answered(sample))
		case sample.Failure == metric.TimedOut, t.failuresAreOver && !metric.Answered(sample):
			// Its figure never came, so leaving it out would flatter the percentile.
			t.count(sample.Run, true)
		case !metric.Answered(sample):
			t.failed++
		default:
			if value, known := t.read(sample); known {
				t.values = append(t.values, value)
				t.count(sample.Run, value > t.bound)
			}
		}
	}
	return t
}

func (t *tally) count(run int, over bool) {
	t.marks = append(t.marks, mark{run, over})
	t.n++
	if over {
		t.over++
	}
}

func (t *tally) chance() float64 {
	if !t.queued {
		return stats.BinomialTail(t.over, t.n, t.allowed)
	}
	slices.SortStableFunc(t.marks, func(a, b mark) int { return cmp.Compare(a.run, b.run) })
	over := make([]bool, len(t.marks))
	for i, mark := range t.marks {
		over[i] = mark.over
	}
	return stats.ClumpedTail(over, t.allowed)
}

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
