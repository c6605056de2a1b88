package textfile

import (
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// ErrConflict is the complaint about a line for which IsConflictMarker holds.
var ErrConflict = errors.New("this is a merge-conflict marker: finish the merge and remove the markers")

// IsConflictMarker reports whether a line opens or closes a conflict that Git left.
// The row of equals signs between the two is not counted: it also underlines headings.
func IsConflictMarker(line string) bool {
	line = strings.TrimRight(line, "\r\n") + " "
	return strings.HasPrefix(line, "<<<<<<< ") || strings.HasPrefix(line, ">>>>>>> ")
}

// ConflictLine returns the number of the first line that is a conflict marker, or 0.
func ConflictLine(text string) int { return firstLine(text, IsConflictMarker) }

// ErrNotUTF8 is the complaint about text in a code page, such as Windows-1252. Which one cannot be told.
var ErrNotUTF8 = errors.New("this line is in an older encoding: save the file as UTF-8")

// NotUTF8Line returns the number of the first line that is not UTF-8, or 0.
func NotUTF8Line(text string) int {
	return firstLine(text, func(line string) bool { return !utf8.ValidString(line) })
}

func firstLine(text string, matches func(line string) bool) int {
	number := 0
	for line := range strings.Lines(text) {
		if number++; matches(line) {
			return number
		}
	}
	return 0
}

// LineAt returns the number of the line that holds the byte at offset.
func LineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n")
}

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
