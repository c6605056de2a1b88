// Package safe keeps text from a server or a user from acting as anything but text.
package safe

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/tokenlag/tokenlag/internal/text/words"
)

// maxNameLength bounds a name in a report, so that one name cannot crowd out the verdict.
const maxNameLength = 200

var commandBreaker = strings.NewReplacer("##[", "## [")

// Line makes text fit for one line of a terminal or a CI log: it holds no line
// break, control character, change of writing direction or workflow command.
func Line(text string) string {
	text = commandBreaker.Replace(strings.Map(printable, text))
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		return strings.Replace(text, "::", ": :", 1)
	}
	return text
}

// Lines is Line for each line of a text.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Code encloses a name in backticks, for use in a sentence or a table cell.
func Code(name string) string {
	name = strings.ReplaceAll(Line(name), "`", "'")
	if runes := []rune(name); len(runes) > maxNameLength {
		name = string(runes[:maxNameLength]) + "…"
	}
	if strings.TrimSpace(name) == "" {
		return "(none)"
	}
	return "`" + name + "`"
}

// mostNames is how many names a sentence lists before it counts the rest.
const mostNames = 4

// CodeList is Code for several names: "`a`, `b` and `c`". It is empty for none.
func CodeList(names []string) string {
	var items []string
	for _, name := range names[:min(len(names), mostNames)] {
		items = append(items, Code(name))
	}
	if rest := len(names) - len(items); rest > 0 {
		items = append(items, strconv.Itoa(rest)+" more")
	}
	return words.List(items)
}

func printable(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	default:
		return r
	}
}
