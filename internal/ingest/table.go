package ingest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/loosejson"
	"github.com/tokenlag/tokenlag/internal/text/sheet"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// findTable reports whether a ledger was saved as CSV, with the keys of a Row as its headings.
func findTable(head string) (sheet.Layout, bool) {
	for line := range strings.Lines(head) {
		line = strings.TrimLeft(line, textfile.Padding)
		if line != "" && !ledger.IsComment(line) {
			if jsonStart.MatchString(line) {
				return sheet.Layout{}, false
			}
			break
		}
	}
	if layout, found := sheet.Find(head, isHeader); found {
		return layout, true
	}
	// A header that lacks run or ok is better refused by name. Lines such as "model,x" may stand above a whole one.
	return sheet.Find(head, func(cells []string) bool { return len(keysIn(cells)) >= 2 })
}

var jsonStart = regexp.MustCompile(`^(\{|\[\s*(\{|\]|$))`)

func keysIn(headings []string) (keys []string) {
	for _, heading := range headings[:min(len(headings), ledger.MaxKeys)] {
		if column, known := columnOf(heading); known {
			keys = append(keys, column.key)
		}
	}
	return keys
}

func isHeader(cells []string) bool {
	has := func(key string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return strings.EqualFold(cell, key) })
	}
	return has("run") && has("ok")
}

// A table turns records into the members of rows.
type table struct {
	// columns has no key where a heading is not ours.
	columns []column
	numbers sheet.Numbers
	// timeSettled is set once a column holds the time, or the first row has shown that none does.
	timeSettled bool
}

// scanTable reads ahead by maxHeld rows, since a later number may be the one that shows the decimal mark.
func (s *scanner) scanTable(text *bufio.Reader, layout sheet.Layout) error {
	records := layout.NewReader(text, ledger.MaxRowSize)
	var current *table
	var held []sheet.Record
	for {
		record, readErr := records.Next()
		newTable := readErr == nil && (current == nil || isHeader(record.Cells))
		if readErr == nil && !newTable {
			current.learn(record)
			held = append(held, record)
		}
		if readErr != nil || newTable || len(held) == maxHeld || current.numbers.Known() {
			if err := s.tableRows(current, held); err != nil {
				return err
			}
			held = held[:0]
		}
		s.Line = record.Line
		if newTable {
			current, readErr = newTableOf(record.Cells, layout)
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return s.Refuse(readErr)
		}
	}
}

func newTableOf(headings []string, layout sheet.Layout) (*table, error) {
	switch {
	case len(headings) > ledger.MaxKeys:
		return nil, fmt.Errorf("the table has more than the limit of %d columns: check that this is a ledger", ledger.MaxKeys)
	case slices.Contains(headings, "supported_up_to"):
		return nil, errors.New("this table holds only a report's percentiles, and no single requests: " +
			"`tokenlag report --format csv --rows` writes one that reads back")
	case !isHeader(headings):
		return nil, errors.New("this header needs the columns run, ok and ttft_ms, and a row under it for each request")
	}
	t := &table{columns: make([]column, len(headings)), numbers: sheet.Numbers{Separator: layout.Separator}}
	for i, heading := range headings {
		column, known := columnOf(heading)
		if !known {
			continue
		}
		if slices.Contains(t.columns, column) {
			return nil, fmt.Errorf("columns %d and %d are both %s: delete one", slices.Index(t.columns, column)+1, i+1, column.key)
		}
		t.columns[i] = column
	}
	t.timeSettled = slices.Contains(t.columns, column{key: "time", kind: timeCell})
	if i := slices.IndexFunc(headings, timeStandIn.MatchString); i >= 0 && !t.timeSettled {
		t.takeTimeFrom(i)
	}
	return t, nil
}

func (t *table) takeTimeFrom(i int) {
	t.columns[i], t.timeSettled = column{key: "time", kind: maybeTimeCell}, true
}

// learn finds the decimal mark, and the dates under a heading such as created_at, without which the last row would pass for the latest.
func (t *table) learn(record sheet.Record) {
	for i, cell := range record.Cells[:min(len(record.Cells), len(t.columns))] {
		switch {
		case t.columns[i].kind == numberCell:
			t.numbers.Learn(cell)
		case t.columns[i].key == "" && !t.timeSettled && showsDateAndTime(cell):
			t.takeTimeFrom(i)
		}
	}
	t.timeSettled = t.timeSettled || !ledger.IsComment(record.Cells[0])
}

func (s *scanner) tableRows(t *table, records []sheet.Record) error {
	for _, record := range records {
		s.Line = record.Line
		if ledger.IsComment(record.Cells[0]) && len(record.Cells) != len(t.columns) {
			continue
		}
		members, err := t.members(record.Cells)
		if err != nil {
			return s.Refuse(err)
		}
		if err := s.ReadMembers(members); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) members(cells []string) ([]loosejson.Member, error) {
	if err := t.checkWidth(cells); err != nil {
		return nil, err
	}
	members := make([]loosejson.Member, 0, len(t.columns))
	parts := map[string]map[string]string{}
	for i, column := range t.columns[:min(len(cells), len(t.columns))] {
		if column.key == "" || cells[i] == "" || column.kind != nameCell && sheet.IsMissing(cells[i]) {
			continue
		}
		value, err := t.value(column.kind, cells[i])
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s %w", column.key, err)
		case column.part == "":
			members = append(members, loosejson.Member{Key: column.key, Value: value})
		case textfile.NotUTF8Line(column.part+value.Str) > 0:
			return nil, textfile.ErrNotUTF8
		case parts[column.key] == nil:
			parts[column.key] = map[string]string{column.part: value.Str}
		default:
			parts[column.key][column.part] = value.Str
		}
	}
	for key, object := range parts {
		text, _ := json.Marshal(object) // strings cannot fail
		members = append(members, loosejson.Member{Key: key, Value: gjson.ParseBytes(text)})
	}
	return members, nil
}

// checkWidth refuses a row whose cells may stand under the wrong headings, or which was cut short.
func (t *table) checkWidth(cells []string) error {
	switch width := len(t.columns); {
	case len(cells) > width && slices.ContainsFunc(cells[width:], func(cell string) bool { return cell != "" }):
		return fmt.Errorf("this row has %d cells and the header %d: "+
			"put a cell that holds %q, such as a number with decimals, in quotation marks", len(cells), width, t.numbers.Separator)
	case len(cells) < width && slices.ContainsFunc(t.columns[len(cells):], func(c column) bool { return c.key != "" }):
		return fmt.Errorf("this row has only %d of the header's %d cells: complete it, or delete it if it is no request", len(cells), width)
	}
	return nil
}

func (t *table) value(kind cellKind, cell string) (_ gjson.Result, err error) {
	switch kind {
	case nameCell, wordCell:
		cell = sheet.Text(cell)
	case numberCell:
		cell, err = t.numbers.Plain(cell)
	case flagCell:
		cell = sheet.Flag(cell)
	case timeCell:
		cell, err = plainTime(cell)
	case maybeTimeCell:
		cell = standInTime(cell)
	case jsonCell:
		if !loosejson.NestsDeeper(cell, ledger.MaxNesting) && !gjson.Valid(cell) {
			cell = fromPython.Replace(cell)
		}
		if loosejson.NestsDeeper(cell, ledger.MaxNesting) || !gjson.Valid(cell) {
			return gjson.Result{}, errors.New(`must be JSON, such as [600,800] or {"region":"eu"}`)
		}
		return gjson.Parse(cell), nil
	}
	return gjson.Result{Type: gjson.String, Str: cell}, err
}

// fromPython turns a dict as pandas writes it into JSON.
var fromPython = strings.NewReplacer("'", `"`, ": True", ": true", ": False", ": false", ": None", ": null", ": nan", ": null")
