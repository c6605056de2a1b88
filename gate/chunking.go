package gate

import "github.com/tokenlag/tokenlag/internal/metric"

// chunkGrowth is how much more a chunk holds than it used to, or 1 if it holds
// about the same. Without token counts, the same prompt is taken to get an
// answer of the same length, so that fewer chunks are larger ones.
func (c comparison) chunkGrowth() float64 {
	switch {
	case c.countsTokens() && changed(c.before.tokensPerChunk, c.now.tokensPerChunk):
		return c.now.tokensPerChunk / c.before.tokensPerChunk
	case !c.countsTokens() && grew(c.now.chunks, c.before.chunks):
		return c.before.chunks / c.now.chunks
	default:
		return 1
	}
}

func (c comparison) countsTokens() bool {
	return c.before.tokensPerChunk > 0 && c.now.tokensPerChunk > 0
}

// gapMeasurement compares gaps at the reference's size of chunk, which is to compare time per token.
func (c comparison) gapMeasurement(m metric.Metric) (measurement, bool) {
	if !c.countsTokens() {
		return c.streamMeasurement(m, m.Figure, c.allowingForLargerChunks())
	}
	perToken := func(s Sample) (float64, bool) {
		gap, timed := metric.MeanGap(s)
		tokens, counted := metric.TokensPerChunk(s)
		return gap * c.before.tokensPerChunk / tokens, timed && counted
	}
	return c.streamMeasurement(m, perToken, c.current)
}

// allowingForLargerChunks leaves smaller ones alone. A pause does not shrink with
// the chunks, so scaling it up for them would invent a stall.
func (c comparison) allowingForLargerChunks() []Sample {
	factor := 1 / max(1, c.chunkGrowth())
	scaled := make([]Sample, len(c.current))
	for i, sample := range c.current {
		sample.Gap, sample.Stall = times(sample.Gap, factor), times(sample.Stall, factor)
		scaled[i] = sample
	}
	return scaled
}

func (c comparison) streamMeasurement(m metric.Metric, f metric.Figure, current []Sample) (measurement, bool) {
	found, measured := c.durationMeasurement(m, f, current)
	found.worse = found.worse && !c.unbuffered()
	found.better = found.better && !c.burst()
	return found, measured
}

func times(ms *float64, factor float64) *float64 {
	if ms == nil {
		return nil
	}
	return new(*ms * factor)
}
