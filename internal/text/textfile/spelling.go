package textfile

import (
	"strings"
	"time"
	"unicode"
)

// FoldKey gives the spellings of one key, such as max_tokens, Max-Tokens and maxTokens, one form.
func FoldKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// timeLayouts without a zone are read as UTC. Each also takes fractions of a second.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", time.DateTime,
}

// ParseTime reads a date and time as programs write it, and returns it in UTC.
func ParseTime(text string) (time.Time, bool) {
	for _, layout := range timeLayouts {
		// An offset can carry a date out of the years that JSON can hold.
		if parsed, err := time.Parse(layout, text); err == nil && parsed.UTC().Year() >= 0 && parsed.UTC().Year() <= 9999 {
			return parsed.UTC(), true
		}
	}
	return time.Time{}, false
}
