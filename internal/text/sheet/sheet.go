// Package sheet reads CSV as spreadsheets, pandas and R save it: with any of the usual
// separators, a title above the header, empty rows, and the numbers and words of a locale.
package sheet

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A Layout says where a file's table begins and what parts its cells.
type Layout struct {
	Separator rune
	// linesAbove counts the lines before the header, which may be anything.
	linesAbove int
}

// Find looks through the start of a file for the first line that is a header.
func Find(head string, isHeader func(cells []string) bool) (Layout, bool) {
	above := 0
	for line := range strings.Lines(lineEnds.Replace(head)) {
		for _, separator := range ",;\t|" {
			if cells, err := newParser(strings.NewReader(line), separator).Read(); err == nil && isHeader(trim(cells)) {
				return Layout{separator, above}, true
			}
		}
		above++
	}
	return Layout{}, false
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newParser(text io.Reader, separator rune) *csv.Reader {
	parser := csv.NewReader(text)
	parser.Comma, parser.FieldsPerRecord, parser.TrimLeadingSpace = separator, -1, separator != '\t'
	return parser
}

// A Record is one row of cells, without the space around them.
type Record struct {
	Line  int
	Cells []string
}

// A Reader returns the header and then each row that is not empty.
type Reader struct {
	parser *csv.Reader
	text   *lineReader
	above  int
}

// NewReader reads a file from its start. No row may be longer than maxRowSize.
func (l Layout) NewReader(text *bufio.Reader, maxRowSize int) *Reader {
	lines := &lineReader{source: text, skip: l.linesAbove, limit: maxRowSize}
	return &Reader{parser: newParser(lines, l.Separator), text: lines, above: l.linesAbove}
}

var errQuotes = errors.New("a quotation mark in this row is not closed, or stands inside a cell: " +
	"enclose the cell in quotation marks and double those inside it")

// Next returns io.EOF after the last record. With any other error the record has only its Line.
func (r *Reader) Next() (Record, error) {
	for {
		r.text.size = 0
		cells, err := r.parser.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return Record{Line: r.above + fault.StartLine}, errQuotes
		}
		if err != nil {
			return Record{Line: r.text.lines + 1}, err
		}
		line, _ := r.parser.FieldPos(0)
		record := Record{r.above + line, trim(cells)}
		switch {
		case textfile.IsConflictMarker(cells[0]):
			return Record{Line: record.Line}, textfile.ErrConflict
		case slices.ContainsFunc(record.Cells, func(cell string) bool { return cell != "" }):
			return record, nil
		}
	}
}

func trim(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.TrimPrefix(cell, textfile.ByteOrderMark))
	}
	return cells
}

// A lineReader drops the lines above the header, ends every line with \n, and bounds a row.
type lineReader struct {
	source                   *bufio.Reader
	skip, lines, size, limit int
	afterReturn              bool
}

// Read stops at the end of a line, so that size counts what the parser has taken for one record.
func (l *lineReader) Read(p []byte) (n int, err error) {
	for n < len(p) && (n == 0 || p[n-1] != '\n') {
		c, err := l.source.ReadByte()
		if err != nil {
			return n, err
		}
		l.size++
		if l.size > l.limit {
			return n, fmt.Errorf("a row is longer than the limit of %s: look for a quotation mark that is not closed",
				textfile.Size(int64(l.limit)))
		}
		repeats := l.afterReturn && c == '\n'
		l.afterReturn = c == '\r'
		if l.afterReturn {
			c = '\n'
		}
		if !repeats && l.lines >= l.skip {
			p[n] = c
			n++
		}
		if !repeats && c == '\n' {
			l.lines++
		}
	}
	return n, nil
}

// guardedFormula matches the apostrophe that keeps a text from running as a formula.
var guardedFormula = regexp.MustCompile(`(^|;)'([ "]*[-=+@＝＋－＠])`)

// Text returns what a cell of text was before it was made safe for a spreadsheet.
func Text(cell string) string {
	if !strings.Contains(cell, "'") {
		return cell
	}
	return guardedFormula.ReplaceAllString(cell, "$1$2")
}

// IsMissing reports whether a cell that should hold a figure says that there is none.
func IsMissing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "-", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none":
		return true
	}
	return false
}

// Flag returns "true" or "false" for the words that spreadsheets have for them, and any other cell as it is.
func Flag(cell string) string {
	switch strings.ToLower(cell) {
	case "true", "yes", "y", "1.0", "1,0", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar":
		return "true"
	case "false", "no", "n", "0.0", "0,0", "falsch", "faux", "falso", "onwaar":
		return "false"
	}
	return cell
}
