package ledger

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

var (
	errNotJSON = errors.New("this line is not a JSON object: a ledger holds one a line; mend or delete it")
	errTooLong = fmt.Errorf("a row is longer than the limit of %s: check that this is a ledger", textfile.Size(maxRowSize))
	errTooDeep = fmt.Errorf("a row is nested deeper than the limit of %d levels: check that this is a ledger", maxNesting)
)

func (s *scanner) scanLines(text io.Reader) error {
	window := &io.LimitedReader{R: text}
	lines := bufio.NewReaderSize(window, 64<<10)
	for {
		window.N = maxRowSize + 1
		line, readErr := lines.ReadString('\n')
		switch s.line++; {
		case len(line) > maxRowSize:
			return s.refuse(errTooLong)
		case readErr != nil && !errors.Is(readErr, io.EOF):
			return readErr // its half line is no torn row
		}
		if err := s.scanLine(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")); err != nil || readErr != nil {
			return err
		}
	}
}

func (s *scanner) scanLine(line string) error {
	if line == "" {
		return nil
	}
	var quick bool
	if s.members, quick = quickMembers(s.members[:0], line); quick {
		return s.decodeMembers()
	}
	if loosejson.NestsDeeper(line, maxNesting) {
		return s.refuse(errTooDeep)
	}
	if gjson.Valid(line) {
		return s.row(line)
	}
	if textfile.IsConflictMarker(line) {
		return s.refuse(fmt.Errorf("%w; in a ledger, keep the rows of both sides", textfile.ErrConflict))
	}
	return s.salvage(loosejson.FromPython(line))
}

// salvage reads a line that is not one JSON value. It accepts rows that were
// joined without a line break, rows that were cut short and comments, and nothing else.
func (s *scanner) salvage(line string) error {
	for {
		if line = strings.Trim(line, textfile.Padding); line == "" || isComment(line) {
			return nil
		}
		if line[0] != '{' {
			return s.refuse(errNotJSON)
		}
		length, err := loosejson.FirstValue(line)
		if err == nil {
			if err := s.row(line[:length]); err != nil {
				return err
			}
			line = strings.TrimPrefix(line[length:], ",")
			continue
		}
		// A writer that does not look before it appends puts its row right behind a torn one.
		torn := line
		if next := rowStart.FindStringIndex(line[1:]); next != nil {
			torn = line[:1+next[0]]
		}
		if _, err := loosejson.FirstValue(strings.TrimRight(torn, textfile.Padding)); !errors.Is(err, io.ErrUnexpectedEOF) {
			return s.refuse(errNotJSON)
		}
		s.warnTorn()
		line = line[len(torn):]
	}
}

func isComment(line string) bool {
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
}

var rowStart = regexp.MustCompile(`\{"(v|run)":`)

func (s *scanner) warnTorn() {
	s.warnf("skipped a torn row, as an interrupted write leaves it")
}
