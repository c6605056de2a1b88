package ingest

import (
	"bufio"
	"regexp"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// headSize is how much of a file is looked at to tell its layout.
const headSize = 64 << 10

// documentStart is a list, a brace alone on its line, or a line that leaves its object open for an indented one.
var documentStart = regexp.MustCompile(`^(\[|\{\s*\n\s*"|\{.*[,{\[]\r?\n[ \t]+\S)`)

// isDocument reports whether a ledger was saved as a JSON array, or with each row spread over lines.
func isDocument(head string) bool {
	return documentStart.MatchString(strings.TrimLeft(head, textfile.Padding))
}

// scanDocument reads rows that may span lines and stand in arrays.
func (s *scanner) scanDocument(text *bufio.Reader) error {
	var refused error
	line, err := loosejson.Objects(text, ledger.MaxRowSize, ledger.MaxNesting, func(object string, line int) error {
		s.Line = line
		refused = s.ReadObject(object)
		return refused
	})
	if err == nil || refused != nil {
		return refused
	}
	s.Line = line
	return s.Refuse(err)
}
