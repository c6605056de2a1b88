package ledger

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// The limits on a row.
const (
	MaxRowSize = 16 << 20
	MaxNesting = 32
	MaxKeys    = 1000
)

// maxWarnings bounds what is said of one file.
const maxWarnings = 10

// A Reader decodes and checks the rows of one file, and derives the figures that they lack.
// Rows may share their Signals, Labels and Versions, which must not be changed.
type Reader struct {
	// Name and Line say in a message where the reader stands.
	Name string
	Line int

	warn     func(string)
	warnings int
	use      func(*Row) error
	members  []loosejson.Member
	decoder  *decoder
}

// NewReader returns a Reader that hands each row to use, which must copy it to keep it.
// warn, which may be nil, hears of what was skipped.
func NewReader(name string, warn func(string), use func(*Row) error) *Reader {
	return &Reader{Name: name, warn: warn, use: use, decoder: newDecoder()}
}

// ReadObject takes a row as valid JSON.
func (r *Reader) ReadObject(text string) error {
	if !gjson.Parse(text).IsObject() {
		return r.Refuse(errNotJSON)
	}
	r.members = membersOf(r.members[:0], text)
	if len(r.members) > MaxKeys {
		return r.Refuse(fmt.Errorf("a row has more than the limit of %d keys: check that this is a ledger", MaxKeys))
	}
	return r.ReadMembers(r.members)
}

// ReadMembers takes a row as its keys and values. These may all be strings, as in a table.
func (r *Reader) ReadMembers(members []loosejson.Member) error {
	row, err := r.decoder.decode(members)
	if err != nil {
		return r.Refuse(err)
	}
	return r.use(row)
}

// Complete takes a row that was not decoded through the same checks. The result is good until the next row.
func (r *Reader) Complete(row Row) (*Row, error) {
	d := r.decoder
	d.draft = draft{Row: row, run: Some(row.Run), ok: Some(row.OK)}
	return &d.draft.Row, d.draft.finish(d.durations)
}

// A Refusal is a fault in what a file holds, as opposed to one in reading it.
type Refusal struct {
	Name  string
	Line  int
	Cause error
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s:%d: %v", r.Name, r.Line, r.Cause) }

func (r *Refusal) Unwrap() error { return r.Cause }

// Refuse returns the Refusal of what stands at the reader's place.
func (r *Reader) Refuse(err error) error { return &Refusal{r.Name, r.Line, err} }

// Warn passes on a warning, with the reader's place.
func (r *Reader) Warn(warning string) {
	r.warnings++
	switch {
	case r.warn == nil:
	case r.warnings <= maxWarnings:
		r.warn(fmt.Sprintf("%s:%d: %s", r.Name, r.Line, warning))
	case r.warnings == maxWarnings+1:
		r.warn(r.Name + ": further warnings are not shown")
	}
}
