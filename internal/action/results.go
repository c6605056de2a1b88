package action

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/results"
)

// resultsRoot is not hidden, because upload-artifact skips what is.
const resultsRoot = "tokenlag-results"

// newResults makes the step's own folder.
func newResults() (results.Folder, error) {
	name := time.Now().UTC().Format("20060102T150405Z") + "-" + strings.ToLower(rand.Text()[:8])
	folder, err := results.Open(filepath.Join(resultsRoot, name))
	if err != nil {
		return folder, err
	}
	// A later step that commits or releases wants a clean checkout.
	ignore := filepath.Join(resultsRoot, ".gitignore")
	err = os.WriteFile(ignore, []byte("*\n"), 0o666)
	handOver(ignore)
	handOver(folder.Ledger())
	return folder, err
}

// keepRows copies rounds that came from other ledgers to the step's own. Measured rows are there already.
func (s *step) keepRows(rounds ...ledger.Round) {
	if !s.measures() {
		s.warn("The rows were not copied to the ledger output", s.results.Append(rounds...))
	}
}

// writeReports returns their paths by the format's name.
func (s *step) writeReports(output render.Output) map[string]string {
	paths, err := s.results.WriteReports(output, s.secrets.redact)
	s.warn("A report was not written", err)
	for _, path := range paths {
		handOver(path)
	}
	return paths
}
