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

// maxFileBytes bounds one file's text. JSON Lines are read a line at a time, and any other file whole.
const maxFileBytes = 1 << 30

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
	decoder *json.Decoder
	// unread holds the text that the decoder has taken in and not yet returned.
	unread *bytes.Buffer
	offset int64
	line   int
}

func newValueReader(text io.Reader) *valueReader {
	unread := new(bytes.Buffer)
	return &valueReader{decoder: json.NewDecoder(io.TeeReader(text, unread)), unread: unread, line: 1}
}

// next returns a value and the line it starts on, or an error and the line at fault.
func (r *valueReader) next() (gjson.Result, int, error) {
	if err := r.decoder.Decode(new(skipped)); err != nil {
		return gjson.Result{}, r.line + lineBreaks(validStart(r.unread.Bytes())), err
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
