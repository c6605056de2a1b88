package trace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// The limits. A JSON value, which is a line of JSON Lines or else the whole file, is held in memory.
const (
	maxFileBytes  = 4 << 30
	maxValueBytes = 120 << 20
	maxSpans      = 2_000_000
)

var errValueTooLarge = fmt.Errorf("one JSON value is over the limit of %s; export a shorter time, or split it over files or lines", textfile.Size(maxValueBytes))

// ReadFile adds the spans of a file, whose format it tells from the content.
func (s *Set) ReadFile(path string, warn func(string)) error {
	file, err := textfile.Open(path, maxFileBytes)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.Read(path, file, warn)
}

// Read adds the spans in a stream of JSON values. The name is for messages.
func (s *Set) Read(name string, text io.Reader, warn func(string)) error {
	values := newValueReader(text)
	spans := decoder{set: s}
	for {
		value, err := values.next()
		_, isSyntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, io.EOF):
			return spans.finish(name, warn)
		case errors.Is(err, io.ErrUnexpectedEOF) && spans.spans > 0:
			warn(fmt.Sprintf("%s:%d: the last line is cut short and was skipped", name, values.faultLine()))
			return spans.finish(name, warn)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("%s:%d: the file ends in the middle of its JSON; export it again", name, values.faultLine())
		case isSyntax:
			return fmt.Errorf("%s:%d: not JSON (%w); traces are read as OTLP JSON or Jaeger JSON, not as protobuf", name, values.faultLine(), err)
		case errors.Is(err, errValueTooLarge):
			return fmt.Errorf("%s: %w", name, err)
		case err != nil:
			return err
		}
		if err := spans.walk(value, origin{process: &Process{}}, 0); err != nil {
			return fmt.Errorf("%s:%d: %w", name, values.startLine(value), err)
		}
	}
}

func (d *decoder) finish(name string, warn func(string)) error {
	if d.unfinished > 0 {
		warn(fmt.Sprintf("%s: spans left out because they have no end, or end before they start: %d", name, d.unfinished))
	}
	if d.spans == 0 {
		return fmt.Errorf(`%s holds no spans: expected OTLP JSON ("resourceSpans" or "batches"), or the "data" of Jaeger or Phoenix`, name)
	}
	return nil
}
