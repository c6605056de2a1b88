package gate

import "github.com/tokenlag/tokenlag/internal/metric"

// The same tokens may come in other batches: in fewer and larger chunks, or in
// chunks that arrive together. That alone is no slowdown.

// chunkGrowth is how much more a chunk holds than it used to, or 1 if it holds
// about the same. Without token counts, the same prompt is taken to get an
// answer of the same length, so that fewer chunks are larger ones.
func (c comparison) chunkGrowth() float64 {
	switch {
	case c.countsTokens():
		return ChunkGrowth(c.before.tokensPerChunk, c.now.tokensPerChunk)
	case grew(c.now.chunks, c.before.chunks):
		return c.before.chunks / c.now.chunks
	default:
		return 1
	}
}

// ChunkGrowth is the factor by which the tokens of a chunk changed, or 1 unless both counts are known and clearly differ.
func ChunkGrowth(before, now float64) float64 {
	if before > 0 && now > 0 && changed(before, now) {
		return now / before
	}
	return 1
}

// StallAtEarlierBatches is what a longest pause would have been before the batches grew by a factor.
// The largest batch may hold twice the mean. A pause does not shrink with the batches,
// so scaling it up for smaller ones would invent a stall.
func StallAtEarlierBatches(pause, usual, growth float64) float64 {
	return max(pause/(doubled*max(growth, 1)-1), min(pause, usual))
}

func (c comparison) countsTokens() bool {
	return c.before.tokensPerChunk > 0 && c.now.tokensPerChunk > 0
}

// batchGrowth is how much more arrives at once than it used to, and at least 1.
func (c comparison) batchGrowth() float64 {
	growth := max(1, c.chunkGrowth())
	if c.before.chunksPerBurst > 0 && c.now.chunksPerBurst >= severalfold*c.before.chunksPerBurst {
		growth *= c.now.chunksPerBurst / c.before.chunksPerBurst
	}
	return growth
}

// gapReading gives gaps at the reference's size of chunk, which is to compare time per token.
// How the tokens fall into the chunks is not known, so after a change the first is taken to hold one.
func (c comparison) gapReading() reading {
	spreadOver := func(gaps metric.Figure) metric.Figure {
		return func(s Sample) (float64, bool) {
			streaming, _ := metric.Streaming(s)
			count, counted := gaps(s)
			_, timed := metric.MeanGap(s)
			return streaming / max(count, 1), timed && counted
		}
	}
	r := both(metric.MeanGap)
	if c.countsTokens() {
		r = both(metric.Quotient(metric.MeanGap, func(s Sample) (float64, bool) {
			tokens, counted := metric.TokensPerChunk(s)
			return tokens / c.before.tokensPerChunk, counted
		}))
	}
	switch {
	case c.chunkGrowth() == 1:
	case c.countsTokens():
		r.now = spreadOver(func(s Sample) (float64, bool) {
			return float64(s.OutputTokens-1) / c.before.tokensPerChunk, s.OutputTokens > 0
		})
	default:
		r.now = spreadOver(func(Sample) (float64, bool) { return c.before.chunks - 1, true })
	}
	return r
}

// stallReading allows for larger batches.
func (c comparison) stallReading() reading {
	r := both(metric.LongestGap)
	if growth := c.batchGrowth(); growth > 1 {
		r.now = func(s Sample) (float64, bool) {
			pause, ok := metric.LongestGap(s)
			return StallAtEarlierBatches(pause, c.before.stall, growth), ok
		}
	}
	return r
}

func (c comparison) streamMeasurement(m metric.Metric, r reading) (measurement, bool) {
	// Answers that were held back would pass for the quickest streams. Where most were, the wait tells of them.
	if float64(count(c.current, c.cameAtOnce)) <= most*float64(len(c.current)) {
		r = c.asSlowest(c.cameAtOnce, r)
	}
	found, measured := c.durationMeasurement(m, r)
	found.worse = found.worse && !c.soonerThroughout()
	found.better = found.better && !c.heldBack()
	return found, measured
}

func (c comparison) cameAtOnce(s Sample) bool {
	streaming, timed := metric.Streaming(s)
	return timed && c.streamBecameWait(s.TTFT, streaming)
}

// streamBecameWait reports whether the stream has collapsed, and most of its time turns up before the first token.
func (c comparison) streamBecameWait(wait, streaming float64) bool {
	return streaming > 0 && c.collapsedTo(streaming) && wait-c.before.ttft >= most*c.before.streaming
}

// collapsedTo reports whether the answer used to stream, and this time is only a small part of what that took.
func (c comparison) collapsedTo(streaming float64) bool {
	return c.before.streaming >= noticeable && streaming*severalfold <= c.before.streaming
}

// soonerThroughout reports whether an answer starts sooner by as much as it then loses, in its stream and in its longest pause.
// Every token of an answer of the earlier length then comes no later, although the gaps grew.
func (c comparison) soonerThroughout() bool {
	streaming := c.now.streaming / c.lengthRatio()
	sooner, lost := c.before.ttft-c.now.ttft, max(streaming-c.before.streaming, c.now.stall-c.before.stall)
	return c.found[metric.TTFT].better && sooner >= noticeable && lost <= markedly*sooner
}

// burst tells a buffered answer from a shorter or faster one.
func (c comparison) burst() bool {
	asLong := c.now.outputTokens == 0 || c.now.outputTokens > most*c.before.outputTokens
	// Under load, fewer slots also move time from the stream to the wait, but their chunks still come one by one.
	atOnce := !c.queued || c.batchGrowth() >= severalfold
	return asLong && atOnce && c.streamBecameWait(c.now.ttft, c.now.streaming)
}

// unbuffered is the reverse of burst.
func (c comparison) unbuffered() bool {
	cameAtOnce := c.before.streaming < noticeable || c.before.chunksPerBurst >= severalfold
	return cameAtOnce && c.soonerThroughout() && c.now.streaming > severalfold*c.before.streaming
}

// heldBack is burst, or its like behind a buffer that is smaller than the answer: larger batches, and a first
// token that is later by time that left the stream or, where chunks come together, by about one batch.
func (c comparison) heldBack() bool {
	later := c.now.ttft - c.before.ttft
	batched := c.found[metric.TTFT].worse && c.batchGrowth() >= severalfold
	together := c.batchGrowth() >= severalfold*c.chunkGrowth()
	leftTheStream := c.before.streaming-c.now.streaming >= most*later
	byOneBatch := together && later <= doubled*c.now.stall
	return c.burst() || batched && (leftTheStream || byOneBatch)
}
