package ledger

import (
	"bufio"
	"bytes"
	"errors"
)

// Skim is ScanAll for one file and a reader that needs no Chunks. It passes over them in a
// row that has what follows from them, which saves about half the time (BenchmarkHistoryOfAYear).
func Skim(path string, warn func(string), use func(Row) error) error {
	copies := newCopyFinder()
	s := newScanner(path, warn, map[string]int{}, func(row Row) error {
		if copies.isCopy(&row) {
			return nil
		}
		return use(row)
	})
	s.skims = true
	return scanFile(path, s)
}

// readLine is ReadString, but a scanner that skims never copies the chunks of a line that fits the buffer.
func (s *scanner) readLine(lines *bufio.Reader) (string, error) {
	if !s.skims {
		return lines.ReadString('\n')
	}
	line, err := lines.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return withoutChunks(line), err
	}
	start := string(line)
	rest, err := lines.ReadString('\n')
	return start + rest, err
}

// withoutChunks leaves a line as it is unless it is laid out as Writer does it.
func withoutChunks(line []byte) string {
	// The search starts at a rare letter, since commas and quotes are everywhere.
	before, rest, found := bytes.Cut(line, []byte(`ks_ms":[`))
	before, isKey := bytes.CutSuffix(before, []byte(`,"chun`))
	list, after, closed := bytes.Cut(rest, []byte("]"))
	// A quote in the list means that a torn row ends there.
	if !found || !isKey || !closed || bytes.IndexByte(list, '"') >= 0 {
		return string(line)
	}
	// These stand in this order, shortly before the list.
	figures := before[max(len(before)-300, 0):]
	for _, key := range chunkFigures {
		if _, figures, found = bytes.Cut(figures, key); !found || len(figures) == 0 || figures[0]-'0' > 9 {
			return string(line)
		}
	}
	return string(before) + string(after)
}

var chunkFigures = bytes.Fields([]byte(`"ttft_ms": "last_token_ms": "gap_mean_ms": "gap_max_ms":`))
