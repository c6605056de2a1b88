package render

import (
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A span is a stretch of a sentence, inside backticks or outside them.
type span struct {
	text string
	code bool
}

var codeSpan = regexp.MustCompile("`[^`]+`")

func splitSpans(sentence string) []span {
	var spans []span
	start := 0
	for _, match := range codeSpan.FindAllStringIndex(sentence, -1) {
		spans = append(spans, span{text: sentence[start:match[0]]}, span{text: sentence[match[0]+1 : match[1]-1], code: true})
		start = match[1]
	}
	return append(spans, span{text: sentence[start:]})
}

var figureStart = regexp.MustCompile(`^[-+~<>≥≤×]? ?\d`)

// holdsFigures reports whether a column has figures and nothing else.
func (t Table) holdsFigures(column int) bool {
	found := false
	for _, row := range t.Rows {
		cell := strings.TrimSpace(row.Cells[column])
		if cell == "" || cell == words.Missing {
			continue
		}
		if !figureStart.MatchString(cell) {
			return false
		}
		found = true
	}
	return found
}
