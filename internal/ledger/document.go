package ledger

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// headSize is how much of a file is looked at to tell its layout.
const headSize = 64 << 10

var documentStart = regexp.MustCompile(`^(\[|\{\s*\n\s*")`)

// isDocument reports whether a ledger was saved as a JSON array, or with each row spread over lines.
func isDocument(head []byte) bool {
	return documentStart.Match(bytes.TrimLeft(head, padding))
}

// scanDocument reads rows that may span lines and stand in arrays.
func (s *scanner) scanDocument(text *bufio.Reader) error {
	s.line = 1
	arrays := 0
	for {
		c, _, err := text.ReadRune()
		switch {
		case errors.Is(err, io.EOF) && arrays != 0:
			return s.refuse(errCutShort)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case c == '\n':
			s.line++
		case c == '[' && arrays == 0:
			arrays++
		case c == ']' && arrays == 1:
			arrays--
		case c == '{':
			if err := s.scanObject(text); err != nil {
				return err
			}
		case c == '<':
			return s.refuse(textfile.ErrConflict)
		case c != ',' && !strings.ContainsRune(padding, c):
			return s.refuse(errors.New("expected a row here, as a JSON object: check that this is a ledger"))
		}
	}
}

// errCutShort is no warning, unlike a torn line: such a file is not written row by row,
// so any number of rows may be missing.
var errCutShort = errors.New("the JSON ends before its closing bracket: save the file again, whole")

// scanObject reads a row whose opening brace has just been read.
func (s *scanner) scanObject(text *bufio.Reader) error {
	_ = text.UnreadRune() // it cannot fail after ReadRune
	row, err := loosejson.Cut(text, maxRowSize, maxNesting)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return s.refuseObject(row, errCutShort)
	case errors.Is(err, loosejson.ErrTooDeep):
		return s.refuseObject(row, errTooDeep)
	case errors.Is(err, loosejson.ErrTooLong):
		return s.refuse(errTooLong)
	case err != nil:
		return err
	}
	if !gjson.Valid(row) {
		if row = pythonFloat.ReplaceAllString(row, "${1}null"); !gjson.Valid(row) {
			return s.refuseObject(row, errors.New("the row that starts here is not valid JSON: mend or delete it"))
		}
	}
	err = s.row(row)
	s.line += strings.Count(row, "\n")
	return err
}

// refuseObject blames a conflict marker if the row holds one, since that explains any other fault.
func (s *scanner) refuseObject(object string, fault error) error {
	if line := textfile.ConflictLine(object); line > 0 {
		s.line += line - 1
		fault = textfile.ErrConflict
	}
	return s.refuse(fault)
}
