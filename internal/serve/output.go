package serve

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// How much of a command's output is kept, and how much of that is shown.
const (
	keptBytes      = 64 << 10
	shownLines     = 20
	shownLineBytes = 300
)

// A tail keeps the end of a command's output.
type tail struct {
	mutex sync.Mutex
	text  []byte
	cut   bool
	// portTaken is set once the output has said that a port could not be had.
	portTaken atomic.Bool
}

// portTakenSigns are the system's own words, as Node, Python, Go, Java and Rust pass them on.
var portTakenSigns = []string{"EADDRINUSE", "Address already in use", ": address already in use"}

func (t *tail) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if slices.ContainsFunc(portTakenSigns, func(sign string) bool { return bytes.Contains(text, []byte(sign)) }) {
		t.portTaken.Store(true)
	}
	t.text = append(t.text, text...)
	if len(t.text) > 2*keptBytes {
		t.text = slices.Delete(t.text, 0, len(t.text)-keptBytes)
		t.cut = true
	}
	return len(text), nil
}

var terminalCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// lines returns the last few, fit to show and without the secrets.
func (t *tail) lines(secrets []string) []string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	text := terminalCode.ReplaceAllString(string(t.text), "")
	if t.cut {
		_, text, _ = strings.Cut(text, "\n") // It may start within a secret.
	}
	lines := strings.FieldsFunc(mask(text, secrets), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(0, len(lines)-shownLines):]
	for i, line := range lines {
		if len(line) > shownLineBytes {
			line = strings.ToValidUTF8(line[:shownLineBytes], "") + "…"
		}
		lines[i] = safe.Line(line)
	}
	return lines
}
