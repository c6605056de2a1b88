package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func timedOut(s Sample) bool { return s.Failure == metric.TimedOut }

func failed(s Sample) bool { return !metric.Answered(s) && !metric.Excused(s) }

func requestsOf(samples []Sample) finding.Requests {
	return finding.Requests{
		Answered: count(samples, metric.Answered), Failed: count(samples, failed), TimedOut: count(samples, timedOut),
		RateLimited: count(samples, func(s Sample) bool { return s.Failure == metric.RateLimited }),
		TurnedAway:  count(samples, func(s Sample) bool { return s.Failure == turnedAway }),
		KeyRefused:  count(samples, func(s Sample) bool { return s.Failure == metric.KeyRefused }),
	}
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
	return slices.DeleteFunc(slices.Concat(rounds...), func(s Sample) bool { return !metric.Answered(s) })
}

// A profile is the typical answer, as medians. It explains a verdict and rules
// out harmless changes; it is not tested. What is unknown is 0.
type profile struct {
	ttft, firstText, gen, stall, streaming, paused                               float64
	chunks, tokensPerChunk, chunksPerBurst, inputTokens, outputTokens, textBytes float64
}

func profileOf(answers []Sample) profile {
	median := func(f metric.Figure) float64 { return f.Typical(answers) }
	return profile{
		ttft:           median(metric.Wait),
		gen:            median(metric.Gen),
		streaming:      median(metric.Streaming),
		paused:         median(metric.Paused),
		firstText:      median(metric.TextWait),
		stall:          median(metric.LongestGap),
		chunksPerBurst: median(metric.Quotient(metric.Chunks, metric.Bursts)),
		textBytes:      median(metric.TextBytes),
		chunks:         median(metric.Chunks),
		tokensPerChunk: median(metric.TokensPerChunk),
		inputTokens:    median(metric.InputTokens),
		outputTokens:   median(metric.OutputTokens),
	}
}

// lingering is how long the stream stays open after its last chunk.
func (p profile) lingering() float64 { return max(0, p.gen-p.streaming-p.paused) }

// grew reports whether a known figure of a profile rose markedly.
func grew(before, now float64) bool { return before > 0 && now >= before*markedly }

func changed(before, now float64) bool { return grew(before, now) || grew(now, before) }
