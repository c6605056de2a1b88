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
	errTooLong = fmt.Errorf("a row is longer than the limit of %s: check that this is a ledger", textfile.Size(MaxRowSize))
	errTooDeep = fmt.Errorf("a row is nested deeper than the limit of %d levels: check that this is a ledger", MaxNesting)
)

// ReadLines takes a ledger as Writer lays it out, with a row on each line.
func (r *Reader) ReadLines(text io.Reader) error {
	window := &io.LimitedReader{R: text}
	lines := bufio.NewReaderSize(window, 64<<10)
	for {
		window.N = MaxRowSize + 1
		line, readErr := lines.ReadString('\n')
		r.Line++
		switch {
		case len(line) > MaxRowSize:
			return r.Refuse(errTooLong)
		case readErr != nil && !errors.Is(readErr, io.EOF):
			return readErr // its half line is no torn row
		}
		if err := r.readLine(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")); err != nil || readErr != nil {
			return err
		}
	}
}

func (r *Reader) readLine(line string) error {
	if line == "" {
		return nil
	}
	var quick bool
	r.members, quick = quickMembers(r.members[:0], line)
	if quick {
		return r.ReadMembers(r.members)
	}
	if loosejson.NestsDeeper(line, MaxNesting) {
		return r.Refuse(errTooDeep)
	}
	if gjson.Valid(line) {
		return r.ReadObject(line)
	}
	if textfile.IsConflictMarker(line) {
		return r.Refuse(fmt.Errorf("%w; in a ledger, keep the rows of both sides", textfile.ErrConflict))
	}
	return r.salvage(loosejson.FromPython(line))
}

// salvage reads a line that is not one JSON value. It accepts rows that were
// joined without a line break, rows that were cut short and comments, and nothing else.
func (r *Reader) salvage(line string) error {
	for {
		line = strings.Trim(line, textfile.Padding)
		if line == "" || IsComment(line) {
			return nil
		}
		if line[0] != '{' {
			return r.Refuse(errNotJSON)
		}
		length, err := loosejson.FirstValue(line)
		if err == nil {
			if err := r.ReadObject(line[:length]); err != nil {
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
			return r.Refuse(errNotJSON)
		}
		r.Warn("skipped a torn row, as an interrupted write leaves it")
		line = line[len(torn):]
	}
}

// IsComment reports whether a line of a ledger is a comment.
func IsComment(line string) bool {
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
}

var rowStart = regexp.MustCompile(`\{"(v|run)":`)
