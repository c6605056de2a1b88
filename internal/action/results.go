package action

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// resultsRoot is not hidden, because upload-artifact skips what is.
const resultsRoot = "tokenlag-results"

// ledgerFile lies beside the reports, whose names come from the table of formats.
const ledgerFile = "ledger.jsonl"

// results is one step's own folder. It is empty where none could be made, and then keeps nothing.
type results string

func newResults() (results, error) {
	name := time.Now().UTC().Format("20060102T150405Z") + "-" + strings.ToLower(rand.Text()[:8])
	folder := results(filepath.Join(resultsRoot, name))
	if err := os.MkdirAll(string(folder), 0o777); err != nil {
		return "", err
	}
	// A later step that commits or releases wants a clean checkout.
	return folder, errors.Join(results(resultsRoot).write(".gitignore", "*\n"), folder.write(ledgerFile, ""))
}

func (r results) path(file string) string {
	if r == "" {
		return ""
	}
	return filepath.ToSlash(filepath.Join(string(r), file))
}

func (r results) write(file, content string) error {
	if r == "" {
		return nil
	}
	defer handOver(r.path(file))
	return os.WriteFile(r.path(file), []byte(content), 0o666)
}

// keepRows copies rounds that came from other ledgers to the step's own, so that
// the ledger output always holds what was judged. Measured rows are there already.
func (s *step) keepRows(rounds ...ledger.Round) {
	if !s.measures() && s.results != "" {
		s.warn("The rows were not copied to the ledger output", appendRounds(s.results.path(ledgerFile), rounds))
	}
}

func appendRounds(path string, rounds []ledger.Round) error {
	out, err := ledger.OpenWriter(path)
	if err != nil {
		return err
	}
	for _, round := range rounds {
		for _, row := range round.Rows {
			if err := out.Append(row); err != nil {
				return errors.Join(err, out.Close())
			}
		}
	}
	return out.Close()
}
