package loosejson

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// The limits that Cut can meet.
var (
	ErrTooLong = errors.New("a JSON value is longer than the limit")
	ErrTooDeep = errors.New("a JSON value is nested deeper than the limit")
)

// Cut reads the next value of a stream, or one byte of the white space between two. It goes by
// brackets and quotes alone, because a parser would stop at the NaN that Python writes. With an
// error it returns what it has read. The error is io.EOF between values and io.ErrUnexpectedEOF within one.
func Cut(text *bufio.Reader, maxSize, maxDepth int) (string, error) {
	// Pieces that are joined once need twice the value's memory, and a buffer that doubles needs four times.
	var pieces []string
	var nest nesting
	for size := 0; ; {
		_, err := text.Peek(1)
		switch {
		case errors.Is(err, io.EOF) && nest.open():
			return strings.Join(pieces, ""), io.ErrUnexpectedEOF
		case errors.Is(err, io.EOF) && size > 0:
			return strings.Join(pieces, ""), nil
		case err != nil:
			return strings.Join(pieces, ""), err
		}
		buffered, _ := text.Peek(min(text.Buffered(), maxSize+1-size))
		length, ended := nest.follow(buffered, maxDepth)
		pieces = append(pieces, string(buffered[:length]))
		_, _ = text.Discard(length) // they are in the buffer
		size += length
		switch {
		case nest.depth > maxDepth:
			return strings.Join(pieces, ""), ErrTooDeep
		case size > maxSize:
			return strings.Join(pieces, ""), ErrTooLong
		case ended:
			return strings.Join(pieces, ""), nil
		}
	}
}

// NestsDeeper reports whether text has more than maxDepth levels. It guards gjson.Valid, which recurses.
func NestsDeeper(text string, maxDepth int) bool {
	if strings.Count(text, "{")+strings.Count(text, "[") <= maxDepth {
		return false
	}
	var nest nesting
	for i := 0; i < len(text) && nest.depth <= maxDepth; i++ {
		nest.step(text[i])
	}
	return nest.depth > maxDepth
}

// nesting follows the brackets of JSON text, a byte at a time.
type nesting struct {
	depth             int
	inString, escaped bool
}

func (n *nesting) open() bool { return n.depth > 0 || n.inString }

// follow steps through text until a value ends or is nested too deeply, and returns how far it got.
func (n *nesting) follow(text []byte, maxDepth int) (length int, stopped bool) {
	for i, c := range text {
		n.step(c)
		if n.depth > maxDepth || !n.open() && strings.IndexByte("}]\" \t\r\n", c) >= 0 {
			return i + 1, true
		}
	}
	return len(text), false
}

func (n *nesting) step(c byte) {
	switch {
	case n.escaped:
		n.escaped = false
	case n.inString:
		n.escaped, n.inString = c == '\\', c != '"'
	case c == '"':
		n.inString = true
	case c == '{', c == '[':
		n.depth++
	case c == '}', c == ']':
		n.depth--
	}
}

// FirstValue returns the length of the value that text starts with. For one that is
// valid as far as it goes, the error is io.ErrUnexpectedEOF.
func FirstValue(text string) (int, error) {
	var value json.RawMessage
	err := json.NewDecoder(strings.NewReader(text)).Decode(&value)
	return len(value), err
}

// Check returns the line, from 1, at which text stops being one JSON value, and
// why: io.ErrUnexpectedEOF or a *json.SyntaxError. For valid text the error is nil.
func Check(text string) (line int, err error) {
	// No JSON goes on with a zero byte, so text that is only cut short fails there and no sooner.
	data := make([]byte, len(text)+1)
	if json.Valid(data[:copy(data, text)]) {
		return 0, nil
	}
	err = json.Unmarshal(data, new(struct{}))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && int(syntax.Offset) <= len(text) {
		return textfile.LineAt(text, int(syntax.Offset)-1), err
	}
	return textfile.LineAt(text, len(text)-1), io.ErrUnexpectedEOF
}
