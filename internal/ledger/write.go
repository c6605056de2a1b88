package ledger

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// NewRoundID returns an ID that sorts by time and differs between rounds of one second.
func NewRoundID(now time.Time) string {
	var suffix [4]byte
	_, _ = rand.Read(suffix[:]) // documented never to fail
	return fmt.Sprintf("%s-%x", now.UTC().Format(RoundTimeLayout), suffix)
}

// RoundTimeLayout is the form of the time that starts a round's ID.
const RoundTimeLayout = "20060102T150405Z"

// A Writer appends rows to a ledger. Goroutines may share one, and processes may share a file.
type Writer struct {
	mu   sync.Mutex
	file *os.File
	// regular is false for a pipe or a device, which cannot be read back or synced.
	regular bool
}

// OpenWriter opens a ledger for appending, and creates it and its directory if need be.
// It refuses a file that an appended line would spoil.
func OpenWriter(path string) (*Writer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, fmt.Errorf("cannot create the ledger %s: %w", path, err)
	}
	regular, access := true, os.O_RDWR
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		regular, access = false, os.O_WRONLY
	}
	file, err := os.OpenFile(path, access|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot append to the ledger: %w", err)
	}
	if regular {
		if err := checkAppendable(file); err != nil {
			file.Close()
			return nil, fmt.Errorf("cannot append to %s: %w", path, err)
		}
	}
	return &Writer{file: file, regular: regular}, nil
}

// checkAppendable accepts a file whose first row can be read, or which has none yet.
func checkAppendable(file *os.File) error {
	const mend = "write to a new file instead; commands that read ledgers take several"
	var start [2]byte
	n, err := file.ReadAt(start[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if encoding := textfile.Sniff(start[:n]); encoding != textfile.UTF8 {
		return fmt.Errorf("it is saved as %s: %s", encoding, mend)
	}
	found := errors.New("the first row")
	err = NewReader(file.Name(), nil, func(*Row) error { return found }).ReadLines(file)
	if err != nil && !errors.Is(err, found) {
		return errors.New("it is not a ledger with one JSON row a line: " + mend)
	}
	return nil
}

// Append adds a row with a single write, so that it is in the file even if the
// process is killed next, and no other process's row lands inside it.
func (w *Writer) Append(row Row) error {
	row.V = Version
	row.Time = row.Time.UTC()
	line, err := json.Marshal(row)
	if err != nil {
		return fmt.Errorf("cannot encode a row for %s: %w", w.file.Name(), err)
	}
	line = append(line, '\n')

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.endsMidLine() {
		line = append([]byte{'\n'}, line...)
	}
	if _, err := w.file.Write(line); err != nil {
		return fmt.Errorf("cannot append to the ledger (its earlier rows are intact): %w", err)
	}
	return nil
}

// endsMidLine is asked before every row, since another process may have been killed meanwhile.
func (w *Writer) endsMidLine() bool {
	if !w.regular {
		return false
	}
	info, err := w.file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = w.file.ReadAt(last[:], info.Size()-1)
	return err != nil || last[0] != '\n'
}

// Close puts the rows on the disk and closes the file.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var err error
	if w.regular {
		err = w.file.Sync()
	}
	return errors.Join(err, w.file.Close())
}
