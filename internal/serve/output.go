package serve

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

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
}

func (t *tail) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, text...)
	if len(t.text) > 2*keptBytes {
		t.text = slices.Delete(t.text, 0, len(t.text)-keptBytes)
		t.cut = true
	}
	return len(text), nil
}

var (
	terminalCode  = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	passwordInURL = regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@]+@`)
)

// lines returns the last few, fit to show and without the secrets.
func (t *tail) lines(secrets []string) []string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	text := terminalCode.ReplaceAllString(string(t.text), "")
	if t.cut {
		_, text, _ = strings.Cut(text, "\n") // It may start within a secret.
	}
	// The longest goes first, or one that holds another would be left in part.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		text = strings.ReplaceAll(text, secret, safe.Removed)
	}
	text = passwordInURL.ReplaceAllString(text, "${1}"+safe.Removed+"@")

	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(0, len(lines)-shownLines):]
	for i, line := range lines {
		if len(line) > shownLineBytes {
			line = strings.ToValidUTF8(line[:shownLineBytes], "") + "…"
		}
		lines[i] = safe.Line(line)
	}
	return lines
}
