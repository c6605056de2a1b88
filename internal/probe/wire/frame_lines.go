package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// maxStrayBytes is enough to hold an error message or to recognise a web page.
const maxStrayBytes = 8 << 10

var (
	byteOrderMark = []byte("\xef\xbb\xbf")
	errNotJSON    = errors.New("the stream holds a line that is not JSON")
)

// A lineReader cuts lines that end in CRLF, LF or CR, wherever the reads fall.
type lineReader struct {
	partial []byte
	afterCR bool
	begun   bool
}

func (r *lineReader) next(input []byte) (line []byte, whole bool, rest []byte, err error) {
	if r.afterCR {
		input, r.afterCR = bytes.TrimPrefix(input, []byte("\n")), false
	}
	end := lineEnd(input)
	if len(r.partial)+end > maxEventBytes {
		return nil, false, nil, errEventTooLarge
	}
	if end == len(input) {
		r.partial = append(r.partial, input...)
		return nil, false, nil, nil
	}
	r.afterCR = input[end] == '\r'
	return r.close(input[:end]), true, input[end+1:], nil
}

// lineEnd returns the place of the first CR or LF, or else the length. IndexByte is many times
// faster than IndexAny, and the pieces keep it from searching far for a byte that a server never sends.
func lineEnd(input []byte) (end int) {
	for piece := range slices.Chunk(input, 1024) {
		line, _, _ := bytes.Cut(piece, []byte("\n"))
		line, _, _ = bytes.Cut(line, []byte("\r"))
		end += len(line)
		if len(line) < len(piece) {
			break
		}
	}
	return end
}

// close ends the current line with tail.
func (r *lineReader) close(tail []byte) []byte {
	line := tail
	if len(r.partial) > 0 {
		r.partial = append(r.partial, tail...)
		line, r.partial = r.partial, r.partial[:0]
	}
	if !r.begun {
		line, r.begun = bytes.TrimPrefix(line, byteOrderMark), true
	}
	return line
}

// strayLines collects the start of what belongs to no event.
type strayLines []byte

func (s *strayLines) add(line []byte) {
	*s = append(*s, line[:min(len(line), maxStrayBytes-len(*s))]...)
}

func (s *strayLines) stray() []byte { return *s }

// An sseFramer reads server-sent events.
type sseFramer struct {
	strayLines
	lines      lineReader
	name, data []byte
	hasData    bool
	// report is the value of an error field, which is not standard but which llama.cpp has sent.
	report []byte
}

// loneData takes the usual event, one line of data that has come whole, without copying it.
func (f *sseFramer) loneData(input []byte) (data, rest []byte, found bool) {
	if f.hasData || len(f.name)+len(f.report)+len(f.lines.partial) > 0 || f.lines.afterCR || !f.lines.begun {
		return nil, nil, false
	}
	if data, found = bytes.CutPrefix(input, []byte("data: ")); !found {
		return nil, nil, false
	}
	end := lineEnd(data)
	rest, found = bytes.CutPrefix(data[end:], []byte("\n\n"))
	return data[:end], rest, found && len(input) <= maxEventBytes
}

func (f *sseFramer) next(input []byte) (event, bool, []byte, error) {
	if data, rest, found := f.loneData(input); found {
		return event{data: data}, true, rest, nil
	}
	for len(input) > 0 {
		line, whole, rest, err := f.lines.next(input)
		if !whole {
			return event{}, false, nil, err
		}
		input = rest
		if len(line) > 0 {
			f.readField(line)
		} else if e, whole := f.dispatch(); whole {
			return e, true, input, nil
		}
		if len(f.data) > maxEventBytes {
			return event{}, false, nil, errEventTooLarge
		}
	}
	return event{}, false, nil, nil
}

func (f *sseFramer) readField(line []byte) {
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(field) {
	case "data":
		if f.hasData {
			f.data = append(f.data, '\n')
		}
		f.data, f.hasData = append(f.data, value...), true
	case "event":
		f.name = append(f.name[:0], value...)
	case "error":
		if text := string(bytes.TrimSpace(value)); text != "" && text != "null" {
			f.report = []byte(text)
		}
	case "", "id", "retry":
	default:
		f.add(line)
	}
}

// dispatch also passes on an event with a name and no data, which some servers use as their end marker.
func (f *sseFramer) dispatch() (event, bool) {
	if f.report != nil {
		return event{name: []byte("error"), data: f.report}, true
	}
	e, whole := event{name: f.name, data: f.data}, f.hasData || len(f.name) > 0
	f.name, f.data, f.hasData = f.name[:0], f.data[:0], false
	return e, whole
}

// last keeps an event that lacks only its blank line, since hand-written servers often end so.
func (f *sseFramer) last() (event, bool) {
	line := f.lines.close(nil)
	f.readField(line)
	e, whole := f.dispatch()
	return e, whole && (len(line) == 0 || f.report != nil || e.isDone() || json.Valid(e.data))
}

// An ndjsonFramer reads one JSON value a line.
type ndjsonFramer struct {
	strayLines
	lines lineReader
	// marker is a line that need not be JSON.
	marker string
	begun  bool
}

func (f *ndjsonFramer) next(input []byte) (event, bool, []byte, error) {
	line, whole, rest, err := f.lines.next(input)
	e := event{data: bytes.TrimSpace(line)}
	if !whole || len(e.data) == 0 {
		return event{}, false, rest, err
	}
	if !f.begun && !f.accepts(e) {
		f.add(e.data)
		return event{}, false, nil, errNotJSON
	}
	f.begun = true
	return e, true, rest, nil
}

func (f *ndjsonFramer) accepts(e event) bool {
	return json.Valid(e.data) || e.isDone() || e.isHeartbeat() || string(e.data) == f.marker
}

func (f *ndjsonFramer) last() (event, bool) {
	e := event{data: bytes.TrimSpace(f.lines.close(nil))}
	if len(e.data) > 0 && f.accepts(e) {
		return e, true
	}
	f.add(e.data)
	return event{}, false
}
