package probe

import (
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// longestWait keeps a wait that a server names far from an overflow.
const longestWait = 365 * 24 * time.Hour

const (
	waitNumber = `\d+(?:\.\d+)?`
	waitUnit   = `milliseconds?|millis|msecs?|ms|seconds?|secs?|minutes?|mins?|hours?|days?|[smhd]`
)

var (
	// waitField is a field such as retryDelay or retry_after_ms, also inside JSON that a gateway has quoted.
	waitField = regexp.MustCompile(`(?:retry[_-]?(?:after|delay|in)|resets?[_-]?(?:after|in)|wait(?:[_-]?time)?|estimated_time)` +
		`[_-]?(` + waitUnit + `)?\\*["']?\s*[:={]+[\s\\"'{]*(?:seconds[\s\\"':]+)?(` + waitNumber + `) ?((?:` + waitUnit + `)\b)?`)
	// waitPhrase is a sentence such as "try again in 1m26.4s" or "wait 20 seconds".
	waitPhrase = regexp.MustCompile(`\b(?:retry|again|wait|resets?|available|ready|back|cool.?down)\b[a-z :~]{0,24}?` +
		`\b((?:` + waitNumber + ` ?(?:` + waitUnit + `)(?:,? (?:and )?)?)+)\b`)
	waitPart = regexp.MustCompile(`(` + waitNumber + `) ?(` + waitUnit + `)`)
)

// namedWait returns the wait that an error asks for, in its headers or else in its body. It is 0 without one.
func namedWait(header http.Header, body []byte) time.Duration {
	if wait := parseWait(header.Get("Retry-After-Ms"), "ms"); wait > 0 {
		return wait
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(date))
	}
	if wait := parseWait(header.Get("Retry-After"), "s"); wait > 0 {
		return wait
	}
	return waitInBody(strings.ToLower(string(body)))
}

// waitInBody takes the longest wait that it finds: Gemini names two, and rounds one down.
func waitInBody(body string) (wait time.Duration) {
	for _, field := range waitField.FindAllStringSubmatch(body, -1) {
		wait = max(wait, parseWait(field[2], field[3]+field[1]))
	}
	for _, phrase := range waitPhrase.FindAllStringSubmatch(body, -1) {
		var sum time.Duration
		for _, part := range waitPart.FindAllStringSubmatch(phrase[1], -1) {
			sum = min(sum+parseWait(part[1], part[2]), longestWait)
		}
		wait = max(wait, sum)
	}
	return wait
}

// parseWait counts in seconds unless the unit says otherwise.
func parseWait(number, unit string) time.Duration {
	count, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(count) || count < 0 {
		return 0
	}
	size := time.Second
	switch {
	case strings.HasPrefix(unit, "ms"), strings.HasPrefix(unit, "mil"):
		size = time.Millisecond
	case strings.HasPrefix(unit, "m"):
		size = time.Minute
	case strings.HasPrefix(unit, "h"):
		size = time.Hour
	case strings.HasPrefix(unit, "d"):
		size = 24 * time.Hour
	}
	return time.Duration(min(count*float64(size), float64(longestWait)))
}
