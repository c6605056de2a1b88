package loadtest

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Step is the figures of one offered load. Times are in milliseconds.
type Step struct {
	Step int `json:"step"`
	// Sweep is the part of a sweep that the step belongs to.
	Sweep string `json:"sweep,omitempty"`
	// Rate is what was to be offered, and is 0 at a fixed Concurrency.
	Rate        float64 `json:"rate"`
	Concurrency int     `json:"concurrency,omitempty"`
	// AchievedRate is Requests, and Goodput is Good, over the Window.
	AchievedRate float64 `json:"achieved_rate"`
	Goodput      float64 `json:"goodput"`
	Window       float64 `json:"window_ms"`
	// OutputRate is the output tokens a second of all the answers, until the last one ended.
	OutputRate float64 `json:"output_tokens_per_second"`
	// Drain is how long after the Window the last answer ended.
	Drain float64 `json:"drain_ms"`

	Requests int `json:"requests"`
	// Good requests were answered in full, within the TTFT and gap targets.
	Good     int            `json:"good"`
	Failed   int            `json:"failed"`
	Failures map[string]int `json:"failures,omitempty"`
	// Canceled requests were open when the test was interrupted.
	Canceled int `json:"canceled,omitempty"`

	// TTFT counts a timeout as the slowest sample. Gap is over each answer's mean.
	TTFT *Percentiles `json:"ttft_ms"`
	Gap  *Percentiles `json:"gap_ms"`
	Lag  *Percentiles `json:"dispatch_lag_ms"`
	// Judged is TTFT at the target's percentile. Met says whether that is within the
	// target when every failed request counts as too slow; it is nil without a target.
	Judged *float64 `json:"ttft_at_percentile_ms"`
	Met    *bool    `json:"met"`

	// Thirds is the median TTFT in each third of the step, by arrival.
	Thirds       []float64 `json:"ttft_by_third_ms,omitempty"`
	QueueGrowing bool      `json:"queue_growing"`
	// GeneratorLimited says that requests left too late for the offered load to be the stated one.
	GeneratorLimited bool `json:"generator_limited"`

	// MeanOpen is the mean number of open requests, and PeakOpen the sum of the shards' peaks.
	MeanOpen   float64 `json:"mean_open"`
	PeakOpen   int     `json:"peak_open"`
	Incomplete string  `json:"incomplete,omitempty"`
}

// Percentiles are over whole requests.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

func percentiles(sorted []float64) *Percentiles {
	if len(sorted) == 0 {
		return nil
	}
	at := func(q float64) float64 { return stats.Round(stats.Quantile(sorted, q), 4) }
	return &Percentiles{P50: at(0.5), P90: at(0.9), P95: at(0.95), P99: at(0.99), Max: at(1)}
}

func (r *stepRows) summarize() Step {
	step := Step{
		Step: r.load.Step, Sweep: r.load.Sweep, Rate: r.load.Rate, Concurrency: r.load.Concurrency,
		Requests: len(r.samples), Failures: r.failures, Incomplete: r.shards.Shortfall(),
	}
	for _, peak := range r.peakOpen {
		step.PeakOpen += peak
	}
	// Rows come in the order in which they ended, and from shards in any order.
	slices.SortFunc(r.samples, byArrival)
	r.count(&step)
	r.rates(&step)
	r.judge(&step)
	step.Thirds, step.QueueGrowing = trend(r.samples)
	return step
}

func (r *stepRows) count(step *Step) {
	gaps, lags := make([]float64, 0, len(r.samples)), make([]float64, 0, len(r.samples))
	for _, s := range r.samples {
		lags = append(lags, s.lag)
		switch {
		case s.failure == metric.NotTakenUp:
			step.Canceled++
		case s.failed():
			step.Failed++
		case s.gap > 0:
			gaps = append(gaps, s.gap)
		}
		if r.load.Good(gate.Sample{Failure: s.failure, TTFT: s.ttft, Gap: &s.gap}) {
			step.Good++
		}
	}
	slices.Sort(gaps)
	slices.Sort(lags)
	step.Gap, step.Lag = percentiles(gaps), percentiles(lags)
	step.GeneratorLimited = ledger.GeneratorLimited(lags, r.failures[string(ledger.ErrorGenerator)])
}

func (r *stepRows) rates(step *Step) {
	var lastSent, lastEnd, busy float64
	tokens := 0
	for _, s := range r.samples {
		lastSent, lastEnd = max(lastSent, s.due+s.lag), max(lastEnd, s.due+s.lag+s.total)
		busy += s.total
		if s.answered() {
			tokens += int(s.outputTokens)
		}
	}
	window := r.load.Window(lastSent, lastEnd)
	if r.load.Rate > 0 && !r.shards.AnyWhole() {
		// A step cut off just after a burst must not seem to have exceeded its rate.
		window = max(lastSent, 1000*float64(step.Requests)/r.load.Rate, 1)
	}
	step.Window, step.Drain = stats.Round(window, 4), stats.Round(max(0, lastEnd-window), 4)
	step.AchievedRate = gate.PerSecond(step.Requests, window)
	step.Goodput = gate.PerSecond(step.Good, window)
	step.OutputRate = gate.PerSecond(tokens, max(window, lastEnd))
	step.MeanOpen = stats.Round(busy/max(window, lastEnd), 4)
}

func (r *stepRows) judge(step *Step) {
	ttfts := sortedTTFTs(r.samples)
	step.TTFT = percentiles(ttfts)
	if r.load.TTFT <= 0 {
		return
	}
	quantile := r.load.Percentile / 100
	if len(ttfts) > 0 {
		step.Judged = new(stats.Round(stats.Quantile(ttfts, quantile), 4))
	}
	// The timeouts are at the end already. A server that sheds load answers the rest quickly.
	withFailures := ttfts[:step.Requests-step.Failed-step.Canceled]
	for range step.Failed {
		withFailures = append(withFailures, math.MaxFloat32)
	}
	step.Met = new(stats.Quantile(withFailures, quantile) <= r.load.TTFT && 2*step.Failed <= len(withFailures))
}

// sortedTTFTs has the timeouts at its end.
func sortedTTFTs(samples []sample) []float64 {
	ttfts := make([]float64, 0, len(samples))
	for _, s := range samples {
		if s.answered() {
			ttfts = append(ttfts, s.ttft)
		}
	}
	rank := metric.RankTimeouts(ttfts, 0)
	for _, s := range samples {
		if s.failure == metric.TimedOut {
			ttfts = append(ttfts, rank(s.ttft))
		}
	}
	slices.Sort(ttfts)
	return ttfts
}
