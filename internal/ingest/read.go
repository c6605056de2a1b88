// Package ingest reads rows from whatever people hand in: ledgers, the plain rows of their
// scripts, JSON documents, tables and the results of other benchmarks.
package ingest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ingest/foreign"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

const (
	maxFileSize = 16 << 30
	// maxRowsRead binds Read, which holds every row, and not ScanAll.
	maxRowsRead = 1_000_000
)

// Read returns the rows of the ledgers, in order. See ScanAll.
func Read(paths []string, warn func(string)) ([]ledger.Row, error) { return ReadAt("", paths, warn) }

// ReadAt is Read with a tag for the files of other benchmarks, which cannot name their own.
func ReadAt(foreignTag string, paths []string, warn func(string)) ([]ledger.Row, error) {
	// Growing one slice of such large rows would need several times their memory.
	const blockSize = 1000
	var blocks [][]ledger.Row
	count := 0
	err := scanAll(foreignTag, paths, warn, func(row ledger.Row) error {
		if count == maxRowsRead {
			return fmt.Errorf("the ledgers hold more than the limit of %d rows: pass only the recent rounds", maxRowsRead)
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
	foreignTag string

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
	if tool := foreign.Recognize(string(head)); tool != nil {
		err = s.scanForeign(text, tool)
	} else if layout, found := findTable(string(head)); found {
		err = s.scanTable(text, layout)
	} else if isDocument(head) {
		err = s.scanDocument(text)
	} else {
		err = s.ReadLines(text)
	}
	if err != nil {
		return err
	}
	return s.flush()
}

// flush passes on the rows that were waiting for later ones.
func (s *scanner) flush() error {
	if err := s.neighbours.flush(nil); err != nil {
		return err
	}
	return s.rounds.flush()
}
