package ingest

import (
	"bufio"
	"bytes"
	"regexp"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// headSize is how much of a file is looked at to tell its layout.
const headSize = 64 << 10

var documentStart = regexp.MustCompile(`^(\[|\{\s*\n\s*")`)

// isDocument reports whether a ledger was saved as a JSON array, or with each row spread over lines.
func isDocument(head []byte) bool {
	return documentStart.Match(bytes.TrimLeft(head, textfile.Padding))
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
