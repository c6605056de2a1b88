package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// lostCache reports whether the server has more of the prompt to read because less of it is cached.
// It is false unless both sides count their cached tokens.
func (c comparison) lostCache() (finding.LostCache, bool) {
	cached, known := c.typical(metric.CachedTokens)
	lost := finding.LostCache{Cached: cached, Prompt: c.now.inputTokens, Wait: c.found[metric.TTFT].change()}
	toRead := max(c.before.inputTokens-cached.Before, 1)
	return lost, known && grew(toRead, toRead-cached.Rise())
}
