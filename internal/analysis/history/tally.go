package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// Followed are the metrics that are followed from round to round, in reading order. The path
// tax only repeats two of them, and the network is allowed for later, from each round's control.
var Followed = slices.DeleteFunc(slices.Clone(metric.Table), func(m metric.Metric) bool {
	return m.Key == metric.NetTTFT || m.Key == metric.PathTax || m.IsOptional()
})

// durations are those of the Followed that each answer has.
var durations = slices.DeleteFunc(slices.Clone(Followed), func(m metric.Metric) bool { return m.Figure == nil })

// sizes are the figures that explain a change, each with its place in a Round.
var sizes = []struct {
	figure metric.Figure
	in     func(*Round) *float64
}{
	{metric.Control, func(r *Round) *float64 { return &r.Control }},
	{metric.OutputTokens, func(r *Round) *float64 { return &r.OutputTokens }},
	{metric.TokensPerChunk, func(r *Round) *float64 { return &r.TokensPerChunk }},
}

// A tally gathers one round of one probe. It is small, since a round's rows may lie
// anywhere in the ledgers and none can be summed up before the last file is read.
type tally struct {
	Round
	requests []request
	// failures are kept by place in requests, since most rounds have none.
	failures map[int]metric.Failure
	// figures holds the durations, the sizes and the server's stages of each request, with NaN for what it lacks.
	figures []float32
}

type request struct {
	// id is the same for the copies of a request in two files.
	id uint32
	// served is its place in Round.Served, or -1.
	served int16
}

var figuresPerRequest = len(durations) + len(sizes) + len(gate.WaitStages)

// mostServed bounds the models of a round, against a server that names each answer anew.
const mostServed = 8

func (t *tally) add(id uint32, sample gate.Sample, stages map[string]float64) {
	r := request{id: id, served: -1}
	if !metric.Answered(sample) {
		sample.Failure = cmp.Or(sample.Failure, metric.Failed)
	} else if sample.Model != "" {
		r.served = t.placeOf(sample.Model, sample.Digest)
	}
	t.addRequest(r, sample.Failure)
	for _, m := range durations {
		t.figures = append(t.figures, orNaN(m.Figure(sample)))
	}
	for _, size := range sizes {
		t.figures = append(t.figures, orNaN(size.figure(sample)))
	}
	for _, name := range gate.WaitStages {
		ms, reported := stages[name]
		t.figures = append(t.figures, orNaN(ms, reported && sample.Failure == metric.NoFailure))
	}
}

func (t *tally) addRequest(r request, failure metric.Failure) {
	if failure != metric.NoFailure {
		if t.failures == nil {
			t.failures = map[int]metric.Failure{}
		}
		t.failures[len(t.requests)] = failure
	}
	t.requests = append(t.requests, r)
}

func orNaN(value float64, known bool) float32 {
	if !known {
		return float32(math.NaN())
	}
	return float32(value)
}

func (t *tally) placeOf(model, digest string) int16 {
	place := slices.IndexFunc(t.Served, func(s Served) bool { return s.Model == model && s.Digest == digest })
	if place < 0 && len(t.Served) < mostServed {
		place, t.Served = len(t.Served), append(t.Served, Served{Model: strings.Clone(model), Digest: strings.Clone(digest)})
	}
	return int16(place)
}

func (t *tally) began(at time.Time) {
	if !at.IsZero() && (t.Time.IsZero() || at.Before(t.Time)) {
		t.Time = at.UTC()
	}
}

// join adds what another file has of the same round: the rows of another shard, but no copies.
func (t *tally) join(other *tally) {
	known := map[uint32]bool{}
	for _, r := range t.requests {
		known[r.id] = true
	}
	for i, r := range other.requests {
		if known[r.id] {
			continue
		}
		if r.served >= 0 {
			r.served = t.placeOf(other.Served[r.served].Model, other.Served[r.served].Digest)
		}
		t.addRequest(r, other.failures[i])
		t.figures = append(t.figures, other.figures[i*figuresPerRequest:][:figuresPerRequest]...)
	}
	t.began(other.Time)
}

func (t *tally) sum() Round {
	round := t.Round
	round.Runs, round.Served, round.Metrics = len(t.requests), slices.Clone(t.Served), map[metric.Key]Figure{}
	for _, r := range t.requests {
		if r.served >= 0 {
			round.Served[r.served].Answers++
		}
	}
	round.Answered = round.Runs - len(t.failures)
	for _, failure := range t.failures {
		if failure.Counts(metric.Terms{UnderLoad: t.UnderLoad}) {
			round.Failed++
		} else if failure == metric.RateLimited {
			round.RateLimited++
		}
	}
	sorted := make([]float64, 0, len(t.requests))
	for i, m := range durations {
		if sorted = t.column(sorted, i); 2*len(sorted) > round.Answered {
			round.Metrics[m.Key] = Figure{quantile(sorted, 0.5), quantile(sorted, 0.25), quantile(sorted, 0.75), quantile(sorted, 0.95)}
		}
	}
	for i, size := range sizes {
		if sorted = t.column(sorted, len(durations)+i); 2*len(sorted) > round.Answered {
			*size.in(&round) = quantile(sorted, 0.5)
		}
	}
	round.Stages = map[string]float64{}
	for i, name := range gate.WaitStages {
		if sorted = t.column(sorted, len(durations)+len(sizes)+i); len(sorted) > 0 {
			round.Stages[name] = quantile(sorted, 0.5)
		}
	}
	if counted := round.Answered + round.Failed; counted > 0 {
		round.Metrics[metric.Errors] = share(round.Failed, counted)
	}
	t.sumTails(&round)
	return round
}

// column returns the sorted values of one figure, in the memory of scratch.
func (t *tally) column(scratch []float64, place int) []float64 {
	values := scratch[:0]
	for i := place; i < len(t.figures); i += figuresPerRequest {
		if value := float64(t.figures[i]); !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}

func quantile(sorted []float64, q float64) float64 { return stats.Round(stats.Quantile(sorted, q), 2) }

func share(part, whole int) Figure {
	return Figure{Value: stats.Round(float64(part)/float64(whole), 4)}
}

// tails are the durations behind each share. Their lines are drawn from the round's own median, where the
// gate has a baseline's. A rise of the median itself is a step of that duration.
var tails = map[metric.Key][]metric.Key{
	metric.TTFTTail:    {metric.TTFT},
	metric.SlowAnswers: {metric.Gap, metric.Stall},
}

func (t *tally) sumTails(round *Round) {
	for key, behind := range tails {
		beyond, measured := map[int]bool{}, false
		for place, m := range durations {
			usual, has := round.Metrics[m.Key]
			if !has || !slices.Contains(behind, m.Key) {
				continue
			}
			measured = true
			line := gate.TailRules[m.Key].Above(usual.Value)
			for i := range t.requests {
				if float64(t.figures[i*figuresPerRequest+place]) > line {
					beyond[i] = true
				}
			}
		}
		if measured {
			round.Metrics[key] = share(len(beyond), round.Answered)
		}
	}
}

// commitKeys are the labels and versions that name a commit, as textfile.FoldKey spells them.
var commitKeys = []string{"commit", "gitcommit", "commitsha", "gitsha", "githubsha", "sha"}

func isCommitKey(key string) bool { return slices.Contains(commitKeys, textfile.FoldKey(key)) }

// describe takes the commit and the versions. It copies them, since a row's text holds on to its whole line.
func (r *Round) describe(labels, versions map[string]string) {
	for _, names := range []map[string]string{labels, versions} {
		for _, key := range slices.Sorted(maps.Keys(names)) {
			if isCommitKey(key) {
				r.Commit = cmp.Or(r.Commit, strings.Clone(names[key]))
			}
		}
	}
	for name, value := range versions {
		if isCommitKey(name) {
			continue
		}
		if r.Versions == nil {
			r.Versions = map[string]string{}
		}
		r.Versions[strings.Clone(name)] = strings.Clone(value)
	}
}
