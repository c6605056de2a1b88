package textfile

import (
	"errors"
	"strings"
	"unicode"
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
func ConflictLine(text string) int {
	number := 0
	for line := range strings.Lines(text) {
		if number++; IsConflictMarker(line) {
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
