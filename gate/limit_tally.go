package gate

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A limitTally counts requests against a limit.
type limitTally struct {
	Limit
	// read is nil for the limit on errors.
	read    metric.Figure
	allowed float64
	// timed is set where the figure grows with the wait, so that a timeout is over the limit.
	timed bool
	// queued is set under load and for runs of several requests, where the requests that exceed a limit come in clumps.
	queued bool
	// ofStage is set for a stage, whose time can be lost on the way. untimed counts the answers that lack it.
	ofStage bool
	untimed int

	values          []float64
	marks           []mark
	n, over, failed int
}

type mark struct {
	run  int
	over bool
}

func newLimitTally(limit Limit) *limitTally {
	m := metric.Of(limit.Metric)
	t := &limitTally{Limit: limit, read: m.Figure, allowed: 1 - limit.Percentile/100, timed: !m.IsCount && !m.MoreIsBetter}
	_, t.ofStage = limit.Metric.Stage()
	if t.read == nil {
		t.allowed = t.Max
	}
	return t
}

func (t *limitTally) add(attempt Round, terms metric.Terms) *limitTally {
	requests := metric.EachRequest(attempt.Samples)
	t.queued = t.queued || attempt.UnderLoad() || len(requests) > len(attempt.Samples)
	for _, sample := range requests {
		switch {
		case sample.Failure != metric.NoFailure && !sample.Failure.Counts(terms):
		case t.read == nil:
			t.count(sample.Run, !metric.Answered(sample))
		case t.timed && sample.Failure == metric.TimedOut, t.failuresAreOver && !metric.Answered(sample):
			// Its figure never came, so leaving it out would flatter the percentile.
			t.count(sample.Run, true)
		case !metric.Answered(sample):
			t.failed++
		default:
			if value, known := t.read(sample); known {
				t.values = append(t.values, value)
				t.count(sample.Run, t.isBeyond(value))
			} else if t.ofStage {
				t.untimed++
			}
		}
	}
	return t
}

func (t *limitTally) count(run int, over bool) {
	t.marks = append(t.marks, mark{run, over})
	t.n++
	if over {
		t.over++
	}
}

func (t *limitTally) chance() float64 {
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

// untimedCouldMiss reports whether the answers without a time would miss the limit if they were over it.
// It is the slow requests whose spans come too late.
func (t *limitTally) untimedCouldMiss(level float64) bool {
	return t.untimed > 0 && stats.BinomialTail(t.over+t.untimed, t.n+t.untimed, t.allowed) < level
}

func (t *limitTally) fewestBeyondChance(level float64) int {
	return sort.Search(t.n+1, func(over int) bool { return stats.BinomialTail(over, t.n, t.allowed) < level })
}

// figure is the share of errors, or else the percentile, with each timeout as the slowest and over the limit.
func (t *limitTally) figure() float64 {
	if t.n == 0 {
		return 0
	}
	if t.read == nil {
		return stats.Round(float64(t.over)/float64(t.n), 6)
	}
	values := stats.Sorted(t.values)
	if t.Min > 0 {
		return stats.Round(stats.Quantile(values, t.allowed), 6)
	}
	slowest := metric.RankTimeouts(values, t.Max)(0)
	for len(values) < t.n {
		values = append(values, slowest)
	}
	return stats.Round(stats.Quantile(values, 1-t.allowed), 6)
}
