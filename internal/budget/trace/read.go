package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/textfile"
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

// A valueReader splits a stream into JSON values, and can tell their lines.
type valueReader struct {
	text    io.Reader
	decoder *json.Decoder
	// bytesRead and breaksRead count what the decoder has taken in, which is more than it has returned.
	bytesRead  int64
	breaksRead int
}

func newValueReader(text io.Reader) *valueReader {
	r := &valueReader{text: text}
	r.decoder = json.NewDecoder(r)
	return r
}

// Read feeds the decoder, in pieces small enough to stop near the limit.
func (r *valueReader) Read(into []byte) (int, error) {
	if r.bytesRead-r.decoder.InputOffset() > maxValueBytes {
		return 0, errValueTooLarge
	}
	n, err := r.text.Read(into[:min(len(into), 1<<20)])
	r.bytesRead += int64(n)
	r.breaksRead += lineBreaks(into[:n])
	return n, err
}

func (r *valueReader) next() (gjson.Result, error) {
	var value rawValue
	err := r.decoder.Decode(&value)
	return gjson.Parse(string(value)), err
}

// A rawValue is json.RawMessage as a string, which gjson takes without a second copy.
type rawValue string

func (v *rawValue) UnmarshalJSON(text []byte) error {
	*v = rawValue(text)
	return nil
}

// pending returns the text that the decoder holds and has not returned, and the line it starts on.
func (r *valueReader) pending() (text []byte, line int) {
	text, _ = io.ReadAll(r.decoder.Buffered()) // It is in memory.
	return text, 1 + r.breaksRead - lineBreaks(text)
}

// startLine returns the line on which the value that was just returned starts.
func (r *valueReader) startLine(value gjson.Result) int {
	_, line := r.pending()
	return line - strings.Count(value.Raw, "\n")
}

// faultLine returns the line at which the pending text stops being JSON.
func (r *valueReader) faultLine() int {
	text, line := r.pending()
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(rawValue))); ok {
		line += lineBreaks(text[:max(syntax.Offset-1, 0)])
	}
	return line
}

func lineBreaks(text []byte) int { return bytes.Count(text, []byte{'\n'}) }
