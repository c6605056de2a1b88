package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/textfile"
)

// The limits. A JSON value, which is a line of JSON Lines or else the whole file, is held in memory.
const (
	maxFileBytes  = 4 << 30
	maxValueBytes = 128 << 20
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
		value, line, err := values.next()
		var syntax *json.SyntaxError
		switch {
		case errors.Is(err, io.EOF):
			return spans.finish(name, warn)
		case errors.Is(err, io.ErrUnexpectedEOF) && spans.spans > 0:
			warn(fmt.Sprintf("%s:%d: the last line is cut short and was skipped", name, line))
			return spans.finish(name, warn)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("%s:%d: the file ends in the middle of its JSON; export it again", name, line)
		case errors.As(err, &syntax):
			return fmt.Errorf("%s:%d: not JSON (%w); traces are read as OTLP JSON or Jaeger JSON, not as protobuf", name, line, err)
		case errors.Is(err, errValueTooLarge):
			return fmt.Errorf("%s:%d: %w", name, line, err)
		case err != nil:
			return err
		}
		if err := spans.walk(value, origin{process: &Process{}}, 0); err != nil {
			return fmt.Errorf("%s:%d: %w", name, line, err)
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

// A valueReader splits a stream into JSON values, and knows their lines.
type valueReader struct {
	text    io.Reader
	decoder *json.Decoder
	// unread holds the text that the decoder has taken in and not yet returned.
	unread bytes.Buffer
	offset int64
	line   int
}

func newValueReader(text io.Reader) *valueReader {
	r := &valueReader{text: text, line: 1}
	r.decoder = json.NewDecoder(r)
	return r
}

// Read feeds the decoder, in pieces small enough to stop near the limit.
func (r *valueReader) Read(into []byte) (int, error) {
	if r.unread.Len() > maxValueBytes {
		return 0, errValueTooLarge
	}
	n, err := r.text.Read(into[:min(len(into), 1<<20)])
	r.unread.Write(into[:n])
	return n, err
}

// next returns a value and the line it starts on, or an error and the line at fault.
func (r *valueReader) next() (gjson.Result, int, error) {
	if err := r.decoder.Decode(new(skipped)); err != nil {
		if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			return gjson.Result{}, r.line + lineBreaks(validStart(r.unread.Bytes())), err
		}
		return gjson.Result{}, r.line + lineBreaks(bytes.TrimRight(r.unread.Bytes(), " \r\n")), err
	}
	text := r.unread.Next(int(r.decoder.InputOffset() - r.offset))
	value := bytes.TrimSpace(text)
	start := r.line + lineBreaks(text[:len(text)-len(value)])
	r.offset, r.line = r.decoder.InputOffset(), start+lineBreaks(value)
	return gjson.ParseBytes(value), start, nil
}

// skipped lets the decoder find the end of a value without building anything from it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// validStart returns the text up to its first fault as JSON.
func validStart(text []byte) []byte {
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(skipped)), &syntax) {
		return text[:max(syntax.Offset-1, 0)]
	}
	return nil
}

func lineBreaks(text []byte) int { return bytes.Count(text, []byte{'\n'}) }
