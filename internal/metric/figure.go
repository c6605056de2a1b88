package metric

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Figure reads one number from a sample, if the sample has it.
type Figure func(Sample) (float64, bool)

// Of returns the figure of each sample that has it.
func (f Figure) Of(samples []Sample) []float64 {
	values := make([]float64, 0, len(samples))
	for _, sample := range samples {
		if value, ok := f(sample); ok {
			values = append(values, value)
		}
	}
	return values
}

// Typical is the median, or 0 unless most of the samples have the figure.
func (f Figure) Typical(samples []Sample) float64 {
	values := f.Of(samples)
	if 2*len(values) <= len(samples) {
		return 0
	}
	slices.Sort(values)
	return stats.Quantile(values, 0.5)
}

func whenAnswered(s Sample, ms *float64) (float64, bool) {
	value, ok := Duration(ms)
	return value, ok && Answered(s)
}

// The figures that a sample holds as they are.
var (
	Wait         Figure = func(s Sample) (float64, bool) { return whenAnswered(s, &s.TTFT) }
	Gen          Figure = func(s Sample) (float64, bool) { return whenAnswered(s, s.Gen) }
	MeanGap      Figure = func(s Sample) (float64, bool) { return whenAnswered(s, s.Gap) }
	LongestGap   Figure = func(s Sample) (float64, bool) { return whenAnswered(s, s.Stall) }
	TextWait     Figure = func(s Sample) (float64, bool) { return whenAnswered(s, s.FirstText) }
	Control      Figure = func(s Sample) (float64, bool) { return Duration(s.Control) }
	TextBytes    Figure = func(s Sample) (float64, bool) { return whenAnswered(s, s.TextBytes) }
	Chunks       Figure = func(s Sample) (float64, bool) { return float64(s.Chunks), s.Chunks > 0 }
	InputTokens  Figure = func(s Sample) (float64, bool) { return float64(s.InputTokens), s.InputTokens > 0 }
	OutputTokens Figure = func(s Sample) (float64, bool) { return float64(s.OutputTokens), s.OutputTokens > 0 }
)

// The figures that follow from those.
var (
	// WaitShare is the path tax.
	WaitShare Figure = func(s Sample) (float64, bool) {
		wait, _ := Wait(s)
		gen, ok := Gen(s)
		return wait / (wait + gen), ok
	}
	// End is the wait for the end of the stream.
	End Figure = func(s Sample) (float64, bool) {
		wait, _ := Wait(s)
		gen, ok := Gen(s)
		return wait + gen, ok
	}
	// TextOrEnd counts an answer without any text as late as its end, at the least: its reasoning may have used up the limit.
	TextOrEnd Figure = func(s Sample) (float64, bool) {
		if Textless(s) {
			return End(s)
		}
		return TextWait(s)
	}
	// Bursts takes the chunks of an even stream for its bursts, where they were not counted.
	Bursts Figure = func(s Sample) (float64, bool) {
		const even = 5
		if s.Bursts > 0 {
			return float64(s.Bursts), true
		}
		gap, timed := MeanGap(s)
		longest, _ := LongestGap(s)
		return float64(s.Chunks), s.Chunks == 1 || s.Chunks > 1 && timed && gap >= Together && longest <= even*gap
	}
	// Streaming is the time over which the content arrived, without the pauses between an agent's steps.
	Streaming Figure = func(s Sample) (float64, bool) {
		if s.Chunks == 1 {
			return Resolution, Answered(s)
		}
		if gap, ok := MeanGap(s); ok && s.Chunks > 1 {
			return gap * float64(s.Chunks-1), true
		}
		gen, ok := Gen(s)
		return max(gen-orZero(s.Agent.Paused), Resolution), ok
	}
	TokensPerChunk = Quotient(OutputTokens, Chunks)
)

// Quotient is one figure over another.
func Quotient(numerator, denominator Figure) Figure {
	return func(s Sample) (float64, bool) {
		above, hasAbove := numerator(s)
		below, hasBelow := denominator(s)
		return above / below, hasAbove && hasBelow
	}
}

// Together is the gap, in milliseconds, below which two chunks arrived in one burst.
const Together = 1

// Textless reports whether the request was answered, and is known to have shown no text.
func Textless(s Sample) bool {
	return Answered(s) && s.FirstText == nil && s.TextBytes != nil && *s.TextBytes == 0
}

// CachedTokens reads those of the prompt that the prompt cache held.
var CachedTokens Figure = func(s Sample) (float64, bool) {
	if s.CachedTokens == nil {
		return 0, false
	}
	return *s.CachedTokens, true
}
