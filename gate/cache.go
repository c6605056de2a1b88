package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// lostCache reports whether the server has more of the prompt to read because less of it is cached.
// It is false unless both sides count their cached tokens.
func (c comparison) lostCache() (finding.LostCache, bool) {
	before, now := metric.CachedTokens.Of(answers(c.reference...)), metric.CachedTokens.Of(answers(c.current))
	if len(before) == 0 || len(now) == 0 {
		return finding.LostCache{}, false
	}
	lost := finding.LostCache{
		Cached: finding.Change{Before: stats.Median(before), Now: stats.Median(now)},
		Prompt: c.now.inputTokens, Wait: c.found[metric.TTFT].change(),
	}
	toRead := max(c.before.inputTokens-lost.Cached.Before, 1)
	return lost, grew(toRead, toRead+lost.Cached.Before-lost.Cached.Now)
}
