// Package budget holds each request's TTFT against a target and its stages
// against their allowances, and says which stage, and so who, has to act.
//
// Requests gathers the requests, from ledger rows or traces. Evaluate, ForCheck
// and Alert judge them. Durations are in milliseconds, and NaN means unmeasured.
package budget

import (
	"math"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/budget/trace"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// Requests are the warm requests that a budget applies to, each split into stages.
type Requests struct {
	plan     *plan
	traces   *trace.Set
	list     []request
	coverage Coverage
	// failures are the times of the requests that failed other than by a timeout.
	failures []time.Time
}

// Coverage says what became of the rows and traces that were read.
type Coverage struct {
	// Cold, Failed and OutOfScope count rows that are left out. A timeout is not left out.
	Cold       int `json:"cold"`
	Failed     int `json:"failed"`
	OutOfScope int `json:"out_of_scope"`

	Traces int `json:"traces"`
	Spans  int `json:"spans"`
	// WithoutTrace counts requests that found no trace, and WithoutTTFT traces that hold no client TTFT.
	WithoutTrace int `json:"requests_without_trace"`
	WithoutTTFT  int `json:"traces_without_ttft"`
	// ClocksMoved counts traces in which one service's clock had to be moved to fit another's.
	ClocksMoved int `json:"traces_with_clock_skew"`
	// CutByTTFT counts requests with a stage still open at the client's first token, and nothing better to end it.
	CutByTTFT int `json:"cut_by_ttft"`
	// Overlapping counts requests whose stages add up to more than their TTFT.
	Overlapping int `json:"overlapping"`
}

type request struct {
	time time.Time
	// ttft is, for a request that timed out, how long it waited.
	ttft     float64
	timedOut bool
	// spent has one time for each of the plan's parts.
	spent    []float64
	residual float64

	tag, probe   string
	labels       map[string]string
	promptTokens float64
}

// NewRequests starts an empty collection. The traces may be nil.
func NewRequests(budget suite.Budget, traces *trace.Set) *Requests {
	r := &Requests{plan: newPlan(budget), traces: traces}
	if traces != nil {
		r.coverage.Traces, r.coverage.Spans = len(traces.Traces()), traces.Spans()
	}
	return r
}

// AddRow takes in a ledger row, joined to its trace if it has one.
func (r *Requests) AddRow(row ledger.Row) {
	probes, failure := r.plan.Probes, row.Failure()
	switch {
	case failure == metric.NotTakenUp:
	case row.Arm == ledger.ArmBase, len(probes) > 0 && !slices.Contains(probes, row.Probe):
		r.coverage.OutOfScope++
	case row.Cold:
		r.coverage.Cold++
	case failure != metric.TimedOut && (failure != metric.NoFailure || !row.TTFT.Known):
		r.coverage.Failed++
		r.failures = append(r.failures, row.Time)
	default:
		r.add(requestOf(row), r.findTrace(row.TraceID), row.Stages)
	}
}

func requestOf(row ledger.Row) request {
	q := request{time: row.Time, ttft: row.TTFT.Value, tag: row.Tag, probe: row.Probe, labels: row.Labels, promptTokens: math.NaN()}
	// A stream that timed out after its first token has a TTFT like any other. Scripts write 0 for none.
	if !row.OK && row.TTFT.Value == 0 {
		q.ttft, q.timedOut = row.Total.Value, true
	}
	// An estimate covers only the question, not the evidence that the server adds.
	if row.InputTokens.Known && !row.TokensEstimated {
		q.promptTokens = float64(row.InputTokens.Value)
	}
	return q
}

func (r *Requests) findTrace(id string) *trace.Trace {
	if r.traces == nil {
		return nil
	}
	found := r.traces.Find(id)
	if found == nil {
		r.coverage.WithoutTrace++
	}
	return found
}

// addTraces takes each trace as a request, for use without a ledger.
func (r *Requests) addTraces() {
	for _, t := range r.traces.Traces() {
		if ttft, start, ok := r.plan.clientTTFT(t); ok {
			r.add(request{time: start, ttft: ttft, promptTokens: math.NaN()}, t, nil)
		} else {
			r.coverage.WithoutTTFT++
		}
	}
}

// roundingSlack forgives servers that report whole milliseconds.
const roundingSlack = 2

// add splits a request by its trace, and takes the stages that the trace lacks from the reported durations.
func (r *Requests) add(q request, t *trace.Trace, reported map[string]float64) {
	q.spent, q.residual = unmeasured(len(r.plan.parts)), math.NaN()
	var traced float64
	if t != nil {
		line := newTimeline(r.plan, t, q.ttft)
		traced = line.attribute(q.spent)
		r.coverage.ClocksMoved += count(line.moved)
		r.coverage.CutByTTFT += count(line.cutByTTFT && !q.timedOut)
		r.plan.label(&q, t)
	}
	traced += r.plan.attributeReported(reported, q.ttft, traced, q.spent)
	if !q.timedOut && slices.ContainsFunc(q.spent, known) {
		q.residual = max(q.ttft-traced, 0)
		r.coverage.Overlapping += count(traced > q.ttft+roundingSlack)
	}
	r.list = append(r.list, q)
}

func unmeasured(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

func known(value float64) bool { return !math.IsNaN(value) }

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
