package ledger

import "strings"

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

// withoutChunks leaves a line as it is unless it is laid out as Writer does it.
func withoutChunks(line string) string {
	// The search starts at a rare letter, since commas and quotes are everywhere.
	before, rest, found := strings.Cut(line, `ks_ms":[`)
	before, isKey := strings.CutSuffix(before, `,"chun`)
	list, after, closed := strings.Cut(rest, "]")
	// A quote in the list means that a torn row ends there.
	if !found || !isKey || !closed || strings.Contains(list, `"`) {
		return line
	}
	// These stand in this order, shortly before the list.
	figures := before[max(len(before)-300, 0):]
	for _, key := range [...]string{`"ttft_ms":`, `"last_token_ms":`, `"gap_mean_ms":`, `"gap_max_ms":`} {
		if _, figures, found = strings.Cut(figures, key); !found || at(figures, 0)-'0' > 9 {
			return line
		}
	}
	return before + after
}
