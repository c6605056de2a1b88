package textfile

import (
	"errors"
	"strings"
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
		number++
		if matches(line) {
			return number
		}
	}
	return 0
}

// LineAt returns the number of the line that holds the byte at offset.
func LineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n")
}
