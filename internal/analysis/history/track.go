package history

import (
	"math"
	"time"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	// alpha is the chance of a false step in one metric of one probe. It is so
	// low that a suite of ten steady probes shows a step in under one month of 20.
	alpha = 0.001
	// leastNoise keeps a series that hardly moves from proving every small change.
	leastNoise = 0.005
	// plain is a factor by which a duration plainly differs, however wild its noise.
	plain = 3
	day   = 24 * time.Hour
)

// A track is one metric of a series, in the rounds that have it.
type track struct {
	metric.Metric
	tolerance float64
	// at holds each value's place in Series.Rounds.
	at     []int
	values []float64
	levels []stats.Level
}

func (s *Series) trackOf(m metric.Metric, tolerance float64, valueOf func(Round) (float64, bool)) track {
	t := track{Metric: m, tolerance: tolerance}
	var runs []float64
	for i, round := range s.Rounds {
		if value, has := valueOf(round); has {
			t.at, t.values, runs = append(t.at, i), append(t.values, value), append(runs, float64(round.Runs))
		}
	}
	if len(t.values) == 0 {
		return t
	}
	search := stats.StepSearch{Alpha: alpha, LeastNoise: leastNoise, Matters: func(a, b float64) bool {
		return t.worse(t.unscale(min(a, b)), t.unscale(max(a, b)))
	}}
	if m.IsShare {
		search.LeastNoise = 0.5 / math.Sqrt(stats.Median(runs)) // what counting alone gives on this scale
	} else {
		search.Plain = math.Log(plain)
	}
	// Where rounds come several times a day, a level that ends within a day is the daily cycle or a spell.
	if timeOf := func(i int) time.Time { return s.Rounds[t.at[i]].Time }; s.Timed() && timeOf(len(t.at)-1).Sub(timeOf(0)) > 2*day {
		search.Brief = func(start, end int) bool { return timeOf(end).Sub(timeOf(start)) < day }
	}
	t.levels = search.Levels(t.scaled())
	return t
}

// scale makes the noise the same at every level.
func (t track) scale(value float64) float64 {
	if t.IsShare {
		return math.Asin(math.Sqrt(value))
	}
	return math.Log(value)
}

func (t track) unscale(scaled float64) float64 {
	if t.IsShare {
		return math.Pow(math.Sin(scaled), 2)
	}
	return math.Exp(scaled)
}

func (t track) scaled() []float64 {
	scaled := make([]float64, len(t.values))
	for i, value := range t.values {
		scaled[i] = t.scale(value)
	}
	return scaled
}

// worse reports whether a rise is large enough to matter.
func (t track) worse(before, after float64) bool {
	return after-before >= t.Floor && (t.IsShare || after >= before*(1+t.tolerance))
}

// usual is the value of a level as a reader would work it out: its median or,
// for a share that is 0 in many rounds, the mean of the rounds that are no outliers.
func (t track) usual(level stats.Level) float64 {
	values := t.values[level.Start:level.End]
	sum, count := 0.0, 0.0
	for _, value := range values {
		if t.IsShare && !level.Outlier(t.scale(value)) {
			sum, count = sum+value, count+1
		}
	}
	if count > 0 {
		return stats.Significant(sum/count, 4)
	}
	return stats.Significant(stats.Median(values), 4)
}

// spans gives the levels by their places in Series.Rounds.
func (t track) spans() []Level {
	spans := make([]Level, len(t.levels))
	for i, level := range t.levels {
		spans[i] = Level{Start: t.at[level.Start], End: t.at[level.End-1] + 1, Value: t.usual(level)}
	}
	return spans
}

// A step is a change with the levels on both sides of it.
type step struct {
	Change
	before, after Level
}

func (s *Series) stepsOf(t track) []step {
	var steps []step
	spans := t.spans()
	for i := 1; i < len(spans); i++ {
		change := Change{Departure: s.departure(spans[i].Start, t.Key, spans[i-1].Value, spans[i].Value), Gradual: t.levels[i].Gradual}
		change.Standing = change.After > change.Before
		for later := i + 1; later < len(spans); later++ {
			// A level that came back to within its own noise has undone the step.
			beyondNoise := t.scale(spans[later].Value)-t.scale(change.Before) > t.levels[later].Noise
			change.Standing = change.Standing && beyondNoise && t.worse(change.Before, spans[later].Value)
		}
		steps = append(steps, step{change, spans[i-1], spans[i]})
	}
	return steps
}

// incidentsOf returns the runs of rounds that lie far above their level, each with its worst value.
func (s *Series) incidentsOf(t track) []Incident {
	var incidents []Incident
	for _, level := range t.levels {
		if level.End-level.Start < 2*stats.Lasting-1 && len(t.levels) == 1 {
			break // too few rounds to know what is usual
		}
		usual := t.usual(level)
		bad := func(i int) bool {
			return i < level.End && t.standsOut(level, usual, t.values[i])
		}
		for i := level.Start; i < level.End; i++ {
			start, worst := i, 0.0
			for ; bad(i); i++ {
				worst = max(worst, t.values[i])
			}
			// A step that starts high is told as a step.
			if i > start && (start > level.Start || start == 0) {
				incidents = append(incidents,
					Incident{s.departure(t.at[start], t.Key, usual, worst), i - start, t.at[i-1] == len(s.Rounds)-1})
			}
		}
	}
	return incidents
}

// standsOut reports whether a value is far worse than the usual one of its level.
func (t track) standsOut(level stats.Level, usual, value float64) bool {
	far := level.Outlier(t.scale(value)) || !t.IsShare && value >= plain*usual
	return far && t.worse(usual, value)
}

func (s *Series) departure(at int, key metric.Key, before, after float64) Departure {
	round := s.Rounds[at]
	d := Departure{At: at, Round: round.ID, Time: round.Time, Commit: round.Commit, Metric: key, Before: before, After: after}
	if before > 0 {
		d.Ratio = new(stats.Significant(after/before, 4))
	}
	return d
}

// typical is the median of a figure over the rounds of a level that have it, or 0.
func (s *Series) typical(level Level, figure func(Round) float64) float64 {
	var values []float64
	for _, round := range s.Rounds[level.Start:level.End] {
		if value := figure(round); value > 0 {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return 0
	}
	return stats.Median(values)
}

// around is the typical figure on each side of a step.
func (s *Series) around(st step, figure func(Round) float64) finding.Change {
	return finding.Change{Before: s.typical(st.before, figure), Now: s.typical(st.after, figure)}
}

// across is the factor by which a figure changed at a step, or 1 where a side lacks it.
func (s *Series) across(st step, figure func(Round) float64) float64 {
	if sides := s.around(st, figure); sides.Before > 0 && sides.Now > 0 {
		return sides.Now / sides.Before
	}
	return 1
}

func valueOf(key metric.Key) func(Round) float64 {
	return func(r Round) float64 { return r.Metrics[key].Value }
}
