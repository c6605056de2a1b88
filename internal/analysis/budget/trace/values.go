package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"
)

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
