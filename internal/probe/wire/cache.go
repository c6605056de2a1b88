package wire

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	// These headers give rules for caching, or speak of a prompt cache, behind which the model still answers.
	otherCacheHeader = regexp.MustCompile(`(?i)control|lookup|prompt|prefix|kv|context|token|rat(e|io)`)
	cacheFlagHeader  = regexp.MustCompile(`(?i)(hits?|cached|from-cache)$`)
	cacheFlagSet     = regexp.MustCompile(`(?i)\b(true|yes|[1-9]\d*)\b`)
	cacheHit         = regexp.MustCompile(`(?i)(^|[\s,;_-]|refresh)(hit|stale|updating|revalidated)($|[\s,;_:(]|-(exact|semantic))`)
	cacheMiss        = regexp.MustCompile(`(?i)miss|dynamic|pass|expired|fwd=`)
)

// clockSlack allows for a proxy that works out an Age from another machine's clock.
const clockSlack = 5 * time.Second

// replayHeader names the header which says that a cache, and not the model, gave a response that took this long.
func replayHeader(header http.Header, took time.Duration) string {
	missed := false
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if !strings.Contains(strings.ToLower(name), "cache") || otherCacheHeader.MatchString(name) {
			continue
		}
		value := strings.Join(header[name], ",")
		// LiteLLM names the key only on a hit.
		if cacheHit.MatchString(value) || cacheFlagHeader.MatchString(name) && cacheFlagSet.MatchString(value) ||
			name == "X-Litellm-Cache-Key" && value != "" {
			return name
		}
		missed = missed || cacheMiss.MatchString(value)
	}
	if age, err := strconv.ParseFloat(header.Get("Age"), 64); err == nil && !missed && age > (took+clockSlack).Seconds() {
		return "Age"
	}
	return ""
}
