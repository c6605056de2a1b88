package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// visibleTokens leaves out the tokens that streamed before the first visible text, by their share of the time.
func visibleTokens(s Sample) (float64, bool) {
	tokens, counted := metric.OutputTokens(s)
	streaming, timed := metric.Streaming(s)
	if timed {
		visible, _ := textStreaming(s)
		tokens *= visible / streaming
	}
	return max(tokens, 1), counted
}

// textStreaming is the time over which the visible text arrived.
func textStreaming(s Sample) (float64, bool) {
	streaming, timed := metric.Streaming(s)
	if firstText, shown := metric.TextWait(s); shown {
		wait, _ := metric.Wait(s)
		paused, _ := metric.PausedBeforeText(s)
		streaming = max(streaming-max(0, firstText-wait-paused), metric.Resolution)
	}
	return streaming, timed
}

// length returns the best measure of the visible answer that both sides have, or nil.
func (c comparison) length() metric.Figure {
	before, now := answers(c.reference...), answers(c.current)
	switch {
	case metric.TextBytes.Typical(before) >= 1 && metric.TextBytes.Typical(now) >= 1:
		return metric.TextBytes
	case c.before.outputTokens > 0 && c.now.outputTokens > 0:
		return visibleTokens
	case c.before.chunks > 0 && c.now.chunks > c.before.chunks:
		// Fewer chunks may be larger ones, so they never count as a shorter answer.
		return metric.Chunks
	default:
		return nil
	}
}

// lengthRatio is how many times as long the visible answer is now, or 1 where that is unknown.
func (c comparison) lengthRatio() float64 {
	length := c.length()
	if length == nil {
		return 1
	}
	return length.Typical(answers(c.current)) / length.Typical(answers(c.reference...))
}

// textKeptItsPace tells gaps that lie before the visible text, as those of tool steps do, from a slower stream.
func (c comparison) textKeptItsPace() bool {
	length := c.length()
	if length == nil {
		return false
	}
	pace := metric.Quotient(textStreaming, length)
	return pace.Typical(answers(c.current)) <= pace.Typical(answers(c.reference...))*(1+c.options.Tolerance)
}

// atUsualLength scales a duration that grows with the answer to an answer of the reference's length.
// The allowance is at the reference's pace, so that time spent between the words is never part of it.
func (c comparison) atUsualLength(f metric.Figure) reading {
	length, before := c.length(), answers(c.reference...)
	usual := f.Typical(before)
	if length == nil || usual == 0 {
		return both(f)
	}
	usualLength, pace := length.Typical(before), metric.Quotient(textStreaming, length).Typical(before)
	return both(func(s Sample) (float64, bool) {
		value, ok := f(s)
		if own, known := length(s); known {
			value *= usual / max(usual+(own-usualLength)*pace, metric.Resolution)
		}
		return value, ok
	})
}

// totalMeasurement is worse only if the answer does end later, and not merely later than so short an answer should.
func (c comparison) totalMeasurement(m metric.Metric) (measurement, bool) {
	found, measured := c.durationMeasurement(m, c.atUsualLength(m.Figure))
	found.worse = found.worse && found.measured.Now-found.measured.Before >= m.Floor
	found.repeats = max(c.before.gen, c.now.gen) < m.Floor
	return found, measured
}

// withoutRecounts drops the token counts of the rounds that counted markedly more for as many chunks and as much text as now.
// Only the counting has changed then, as where earlier releases took in reasoning that was not streamed.
func withoutRecounts(reference [][]Sample, current []Sample) [][]Sample {
	reference, current = slices.Clone(reference), answers(current)
	for i, samples := range reference {
		fell := func(f metric.Figure) bool { return grew(f.Typical(current), f.Typical(answers(samples))) }
		if !fell(metric.OutputTokens) || fell(metric.Chunks) || fell(metric.TextBytes) || metric.Chunks.Typical(current) == 0 {
			continue
		}
		reference[i] = slices.Clone(samples)
		for k := range samples {
			reference[i][k].OutputTokens = 0
		}
	}
	return reference
}
