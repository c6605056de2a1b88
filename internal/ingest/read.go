// Package ingest reads rows from whatever people hand in: ledgers, the plain rows of their
// scripts, JSON documents, tables and the results of other benchmarks.
package ingest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ingest/foreign"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

const (
	maxFileSize = 16 << 30
	// maxRowsRead binds Read, which holds every row, and not ScanAll.
	maxRowsRead = 1_000_000
	// maxUncounted is how many rows Read holds before it counts them all, so that a refusal needs little memory.
	maxUncounted = 200_000
)

var errTooManyRows = fmt.Errorf("the ledgers hold more than the limit of %d rows: pass only the recent rounds", maxRowsRead)

// Read returns the rows of the ledgers, in order. See ScanAll.
func Read(paths []string, warn func(string)) ([]ledger.Row, error) { return ReadAt("", paths, warn) }

// ReadAt is Read with a tag for the files of other benchmarks, which cannot name their own.
func ReadAt(foreignTag string, paths []string, warn func(string)) ([]ledger.Row, error) {
	// Growing one slice of such large rows would need several times their memory.
	const blockSize = 1000
	var blocks [][]ledger.Row
	count := 0
	err := scanAll(foreignTag, paths, warn, func(row ledger.Row) error {
		if count == maxUncounted {
			if err := checkCount(paths); err != nil {
				return err
			}
		}
		if count == maxRowsRead {
			return errTooManyRows
		}
		if count%blockSize == 0 {
			blocks = append(blocks, make([]ledger.Row, 0, blockSize))
		}
		blocks[count/blockSize] = append(blocks[count/blockSize], row)
		count++
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(blocks...), nil
}

// checkCount leaves out pipes, which can be read only once.
func checkCount(paths []string) error {
	files := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
	count := 0
	return ScanAll(files, nil, func(ledger.Row) error {
		count++
		if count > maxRowsRead {
			return errTooManyRows
		}
		return nil
	})
}

// ScanAll hands each row of the ledgers to use, in order, and holds few in memory.
// Every row has a round, a tag and a probe, and all the figures that can be derived.
// Rows may share their Signals, Labels and Versions, which must not be changed.
// warn, which may be nil, hears of what was skipped.
// A file that is named twice is read once, and so is a row that stands twice, if it has a time or a trace ID.
func ScanAll(paths []string, warn func(string), use func(ledger.Row) error) error {
	return scanAll("", paths, warn, use)
}

func scanAll(foreignTag string, paths []string, warn func(string), use func(ledger.Row) error) error {
	var read []os.FileInfo
	issuedIDs, copies := map[string]int{}, newCopyFinder()
	useNew := func(row ledger.Row) error {
		if copies.isCopy(&row) {
			return nil
		}
		row.File = len(read) - 1
		return use(row)
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return fmt.Errorf("cannot read the ledger: %w", err)
		}
		if slices.ContainsFunc(read, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		read = append(read, info)
		s := newScanner(path, warn, issuedIDs, useNew)
		s.foreignTag = foreignTag
		if err := scanFile(path, s); err != nil {
			return err
		}
	}
	return nil
}

func scanFile(path string, s *scanner) error {
	file, err := textfile.Open(path, maxFileSize)
	if err != nil {
		return fmt.Errorf("cannot read the ledger: %w", err)
	}
	defer file.Close()
	return s.scan(file)
}

// A scanner reads one file. Each row passes from the Reader through neighbours,
// probeNamer and roundNamer, which supply what plain rows leave out.
type scanner struct {
	*ledger.Reader
	// warn, unlike the Reader's, speaks of the whole file.
	warn func(string)
	// foreignTag, unless empty, is given to the rows of another benchmark.
	foreignTag   string
	warnedOfTime bool

	neighbours neighbours
	probes     probeNamer
	rounds     roundNamer
}

func newScanner(name string, warn func(string), issuedIDs map[string]int, use func(ledger.Row) error) *scanner {
	s := &scanner{warn: warn}
	s.Reader = ledger.NewReader(name, warn, s.neighbours.add)
	s.rounds = roundNamer{issued: issuedIDs, open: map[string]*plainRound{}, next: use}
	s.probes = probeNamer{firstPrompts: map[string]string{}, warn: s.Warn}
	s.neighbours.next = func(row *ledger.Row) error {
		if row.UnreadTime && !s.warnedOfTime {
			s.warnedOfTime = true
			s.Warn(`"time" cannot be read, so rounds count as older or newer by their place in the file: ` + mendTime)
		}
		s.probes.name(row)
		return s.rounds.add(row)
	}
	return s
}

func (s *scanner) scan(source io.Reader) error {
	text := bufio.NewReaderSize(source, headSize)
	head, err := text.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := s.scanAs(string(head), text); err != nil {
		return err
	}
	return s.flush()
}

// scanAs tells the kind of a file by its head, and reads it as that.
func (s *scanner) scanAs(head string, text *bufio.Reader) (err error) {
	if tool := foreign.Recognize(head); tool != nil {
		return s.scanForeign(text, tool)
	}
	if layout, found := findTable(head); found {
		return s.scanTable(text, layout)
	}
	if isDocument(head) {
		err = s.scanDocument(text)
	} else {
		err = s.ReadLines(text)
	}
	if _, refused := errors.AsType[*ledger.Refusal](err); refused && s.neighbours.isEmpty() && !rowKey.MatchString(head) {
		return s.refuseKind()
	}
	return err
}

// rowKey shows that a file was meant as a ledger, so that a fault in it is damage.
var rowKey = regexp.MustCompile(`(?i)["'](run|ttft_ms)["']\s*:\s*["']?\d`)

func (s *scanner) refuseKind() error {
	return fmt.Errorf("%s is no kind of file that tokenlag reads: it needs a row for each request, with run, ok and ttft_ms, "+
		"as JSON or CSV, or the per-request results of %s", s.Name, foreign.Names())
}

// flush passes on the rows that were waiting for later ones.
func (s *scanner) flush() error {
	if err := s.neighbours.flush(nil); err != nil {
		return err
	}
	return s.rounds.flush()
}
