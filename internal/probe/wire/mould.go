package wire

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"
)

// maxMouldBytes bounds what each open stream keeps. A larger event holds more than a piece of text.
const maxMouldBytes = 1 << 10

// paddingKey opens the random text with which OpenAI hides the size of a chunk.
var paddingKey = []byte(`,"obfuscation":"`)

// A mould is the last event of a Chat Completions stream, with a hole where its text was. Most
// events differ from the one before only there. One that fits is as valid and says the same of
// everything else, so it need not be parsed: under load, parsing is a quarter of the work.
type mould struct {
	// before and after hold the hole's quotes. With padding, after ends where that begins.
	before, after []byte
	padded        bool
	reasoning     bool

	// piece is the string that the event being parsed added to the answer, and pieces counts all that it added.
	piece  span
	pieces int
}

// A span is a place in an event's data.
type span struct{ start, end int }

// noteText takes a field of the event whose string adds to the answer.
func (m *mould) noteText(value gjson.Result, reasoning bool) {
	m.noteList(value)
	if value.Str != "" {
		m.piece, m.reasoning = span{value.Index + 1, value.Index + len(value.Raw) - 1}, reasoning
		m.pieces++
	}
}

// noteList takes a field whose elements add to the answer. Only a lone string can become the hole.
func (m *mould) noteList(value gjson.Result) {
	if value.Type == gjson.JSON && isSet(value) {
		m.pieces += 2
	}
}

// cast takes the shape of the event that has just been parsed.
func (m *mould) cast(e event) {
	m.before = m.before[:0]
	pieces := m.pieces
	m.pieces = 0
	if pieces != 1 || len(e.name) > 0 || len(e.data) > maxMouldBytes {
		return
	}
	after := e.data[m.piece.end:]
	key := bytes.LastIndex(after, paddingKey)
	if m.padded = key >= 0 && isLastString(after[key+len(paddingKey):]); m.padded {
		after = after[:key+len(paddingKey)]
	}
	both := append(append(slices.Grow(m.before, m.piece.start+len(after)), e.data[:m.piece.start]...), after...)
	m.before, m.after = both[:m.piece.start], both[m.piece.start:]
}

// fit returns the text of an event that differs from the mould in nothing else.
func (m *mould) fit(e event) (text []byte, fits bool) {
	rest, fits := bytes.CutPrefix(e.data, m.before)
	if !fits || len(m.before) == 0 || len(e.name) > 0 {
		return nil, false
	}
	text = rest[:plainLength(rest)]
	rest, fits = bytes.CutPrefix(rest[len(text):], m.after)
	if m.padded {
		return text, fits && isLastString(rest)
	}
	return text, fits && len(rest) == 0
}

// isLastString reports whether rest is the inside of a string without escapes, and then the object's end.
func isLastString(rest []byte) bool { return string(rest[plainLength(rest):]) == `"}` }

// plainLength counts the first bytes that stand for themselves in a JSON string.
func plainLength(text []byte) int {
	for i, b := range text {
		if b == '"' || b == '\\' || b < ' ' {
			return i
		}
	}
	return len(text)
}

// addIfItFits adds the text of an event that fits the mould.
func (a *Answer) addIfItFits(e event) bool {
	text, fits := a.mould.fit(e)
	switch {
	case !fits:
	case a.mould.reasoning:
		a.addReasoning(event{data: text}.text())
	default:
		a.addText(event{data: text}.text())
	}
	return fits
}
