package gate

import (
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	// resolution is the shortest duration told apart from none. It keeps logs finite.
	resolution = 0.1
	// longest bounds a duration (it is some thirty years), which keeps ratios finite.
	longest = 1e12
)

// A figure reads one number from a sample, if the sample has it.
type figure func(Sample) (float64, bool)

func (f figure) of(samples []Sample) []float64 {
	values := make([]float64, 0, len(samples))
	for _, sample := range samples {
		if value, ok := f(sample); ok {
			values = append(values, value)
		}
	}
	return values
}

// median is 0 unless most of the samples have the figure.
func (f figure) median(samples []Sample) float64 {
	values := f.of(samples)
	if 2*len(values) <= len(samples) {
		return 0
	}
	slices.Sort(values)
	return stats.Quantile(values, 0.5)
}

// duration floors a time at the resolution, and rejects what is no time at all.
func duration(ms *float64) (float64, bool) {
	if ms == nil || math.IsNaN(*ms) || *ms < 0 || math.IsInf(*ms, 0) {
		return 0, false
	}
	return min(max(*ms, resolution), longest), true
}

func (s Sample) answered() bool {
	_, timed := duration(&s.TTFT)
	return s.Failure == "" && timed
}

func (s Sample) timedOut() bool    { return s.Failure == TimedOut }
func (s Sample) rateLimited() bool { return s.Failure == RateLimited }
func (s Sample) failed() bool      { return !s.answered() && !s.rateLimited() }

func (s Sample) whenAnswered(ms *float64) (float64, bool) {
	value, ok := duration(ms)
	return value, ok && s.answered()
}

func (s Sample) ttft() (float64, bool)  { return s.whenAnswered(&s.TTFT) }
func (s Sample) gen() (float64, bool)   { return s.whenAnswered(s.Gen) }
func (s Sample) gap() (float64, bool)   { return s.whenAnswered(s.Gap) }
func (s Sample) stall() (float64, bool) { return s.whenAnswered(s.Stall) }

// waitOdds is the path tax as odds, whose log is its logit.
func (s Sample) waitOdds() (float64, bool) {
	ttft, _ := s.ttft()
	gen, ok := s.gen()
	return ttft / gen, ok
}

// streaming is the time over which the content arrived.
func (s Sample) streaming() (float64, bool) {
	if s.Chunks == 1 {
		return resolution, s.answered()
	}
	if gap, ok := s.gap(); ok && s.Chunks > 1 {
		return gap * float64(s.Chunks-1), true
	}
	return s.gen()
}

func (s Sample) streamingPerWait() (float64, bool) {
	ttft, _ := s.ttft()
	streaming, ok := s.streaming()
	return streaming / ttft, ok
}

func (s Sample) chunks() (float64, bool)       { return float64(s.Chunks), s.Chunks > 0 }
func (s Sample) inputTokens() (float64, bool)  { return float64(s.InputTokens), s.InputTokens > 0 }
func (s Sample) outputTokens() (float64, bool) { return float64(s.OutputTokens), s.OutputTokens > 0 }

func (s Sample) tokensPerChunk() (float64, bool) {
	return float64(s.OutputTokens) / float64(s.Chunks), s.OutputTokens > 0 && s.Chunks > 0
}

// filter returns a new slice of the samples to keep.
func filter(samples []Sample, keep func(Sample) bool) []Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return !keep(s) })
}

func count(samples []Sample, is func(Sample) bool) int {
	n := 0
	for _, sample := range samples {
		if is(sample) {
			n++
		}
	}
	return n
}

// answers returns the answered samples of all the rounds.
func answers(rounds ...[]Sample) []Sample {
	return slices.DeleteFunc(slices.Concat(rounds...), func(s Sample) bool { return !s.answered() })
}

// A profile is the typical answer, as medians. It explains a verdict and rules
// out harmless changes; it is not tested. What is unknown is 0.
type profile struct {
	ttft, gen, streaming, streamingPerWait            float64
	chunks, tokensPerChunk, inputTokens, outputTokens float64
}

func profileOf(answers []Sample) profile {
	median := func(f figure) float64 { return f.median(answers) }
	return profile{
		ttft:             median(Sample.ttft),
		gen:              median(Sample.gen),
		streaming:        median(Sample.streaming),
		streamingPerWait: median(Sample.streamingPerWait),
		chunks:           median(Sample.chunks),
		tokensPerChunk:   median(Sample.tokensPerChunk),
		inputTokens:      median(Sample.inputTokens),
		outputTokens:     median(Sample.outputTokens),
	}
}

// markedly is the factor by which the shape of an answer must change to count as changed.
const markedly = 1.25

// grew reports whether a known figure of a profile rose markedly.
func grew(before, now float64) bool { return before > 0 && now >= before*markedly }

func changed(before, now float64) bool { return grew(before, now) || grew(now, before) }
