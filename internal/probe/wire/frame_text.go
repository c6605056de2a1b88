package wire

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

var errWebPage = errors.New("the stream holds a web page")

// A textFramer makes an event of every read of plain text.
type textFramer struct {
	strayLines
	marker []byte
	// buffer[sent:] is held back until the next read shows whether it
	// completes a character or the end marker.
	buffer []byte
	sent   int
	begun  bool
}

// The names of the events of plain text. The line break keeps an SSE event from having one.
const (
	plainText = "text\n"
	// endOfText holds the text before the end marker.
	endOfText = "end\n"
)

var plainTextName = []byte(plainText)

func (f *textFramer) next(input []byte) (event, bool, []byte, error) {
	held := copy(f.buffer, f.buffer[f.sent:])
	f.buffer = append(f.buffer[:held], input...)
	if !f.begun && htmlPage.Match(f.buffer) {
		f.add(f.buffer)
		return event{}, false, nil, errWebPage
	}
	f.begun = true
	if text, _, found := bytes.Cut(f.buffer, f.marker); found && len(f.marker) > 0 {
		// The line break that sets a marker apart is no content.
		return event{name: []byte(endOfText), data: bytes.TrimRight(text, "\r\n")}, true, nil, nil
	}
	f.sent = len(f.buffer) - f.unfinished()
	return event{name: plainTextName, data: f.buffer[:f.sent]}, f.sent > 0, nil, nil
}

// unfinished counts the last bytes that begin the marker or a character.
func (f *textFramer) unfinished() int {
	for n := min(len(f.buffer), len(f.marker)); n > 0; n-- {
		if bytes.HasSuffix(f.buffer, f.marker[:n]) {
			return n
		}
	}
	for n := 1; n < utf8.UTFMax && n <= len(f.buffer); n++ {
		if tail := f.buffer[len(f.buffer)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return n
		}
	}
	return 0
}

func (f *textFramer) last() (event, bool) { return event{}, false }
