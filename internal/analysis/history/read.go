package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// mostRows bounds the rows of all ledgers together, of which each takes some 50 bytes.
const mostRows = 20_000_000

// A source is a file to read, and what came of it.
type source struct {
	path string
	// doubtful marks a file of a folder whose name does not say that it is ours.
	doubtful bool

	log      Log
	warnings []string
	err      error
}

// Read gathers the rounds of ledgers, baselines and files from the history's branch,
// and of the folders that hold any of those. warn hears of rows that were skipped.
func Read(ctx context.Context, paths []string, warn func(string)) (*Log, error) {
	var sources []*source
	for _, path := range paths {
		found, err := sourcesAt(path)
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	var rows atomic.Int64
	sideBySide(len(sources), func(i int) { sources[i].err = sources[i].read(ctx, &rows) })

	log := new(Log)
	var unread []string
	for _, s := range sources {
		switch {
		case s.err == nil:
			for _, warning := range s.warnings {
				warn(warning)
			}
			log.join(&s.log)
			s.log = Log{}
		case s.doubtful && ctx.Err() == nil && !errors.Is(s.err, errTooManyRows):
			unread = append(unread, s.path)
		default:
			return nil, s.err
		}
	}
	if len(unread) > 0 {
		log.notes = append(log.notes, fmt.Sprintf("Not read as a ledger or a baseline: %s. Name such a file by itself to see why.",
			safe.CodeList(unread)))
	}
	return log, nil
}

var (
	ourName      = regexp.MustCompile(`(?i)\.(jsonl|ndjson)(\.gz)?$`)
	doubtfulName = regexp.MustCompile(`(?i)\.(json|csv|tsv|zip)(\.gz)?$`)
	// reportName matches what the Action writes beside its ledger.
	reportName = regexp.MustCompile(`^report\.\w+$`)
	digits     = regexp.MustCompile(`\d+`)
)

// sourcesAt returns a file itself, and of a folder the likely files at any depth, outside hidden folders.
func sourcesAt(root string) ([]*source, error) {
	if info, err := os.Stat(root); err != nil {
		return nil, fmt.Errorf("cannot read the history: %w", err)
	} else if !info.IsDir() {
		return []*source{{path: root}}, nil
	}
	var found []*source
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("cannot read the folder %s: %w", root, err)
		}
		switch name := entry.Name(); {
		case path != "." && entry.IsDir() && (name[0] == '.' || name == "node_modules"):
			return fs.SkipDir
		case entry.IsDir(), name[0] == '.':
		case ourName.MatchString(name), doubtfulName.MatchString(name) && !reportName.MatchString(name):
			found = append(found, &source{path: filepath.Join(root, path), doubtful: !ourName.MatchString(name)})
		}
		return nil
	})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("the folder %s holds no ledger or baseline: their names end in .jsonl, .json or .csv", safe.Code(root))
	}
	// Rounds without a time go by the order of their files, in which night-9 comes before night-10.
	padded := func(s *source) string {
		return digits.ReplaceAllStringFunc(s.path, func(number string) string { return fmt.Sprintf("%020s", number) })
	}
	slices.SortStableFunc(found, func(a, b *source) int { return strings.Compare(padded(a), padded(b)) })
	return found, err
}

var (
	keptKey     = regexp.MustCompile(`(?i)"tokenlag_history"\s*:`)
	baselineKey = regexp.MustCompile(`(?i)"probes"\s*:\s*\[`)

	errTooManyRows = fmt.Errorf("the ledgers hold more than the limit of %d rows: pass only the recent ones", mostRows)
)

func (s *source) read(ctx context.Context, rows *atomic.Int64) error {
	switch head := headOf(s.path); {
	case keptKey.Match(head):
		file, err := textfile.Read(s.path, maxKeptSize)
		if err != nil {
			return err
		}
		return s.log.AddKept(s.path, file)
	case baselineKey.Match(head):
		file, err := baseline.Load(s.path)
		if err == nil {
			s.log.addBaseline(file)
		}
		return err
	}
	const batch = 1000
	count := 0
	// One row serves for all, which saves an allocation for each.
	row := new(ledger.Row)
	warn := func(warning string) { s.warnings = append(s.warnings, warning) }
	return ingest.ScanAll([]string{s.path}, warn, func(next ledger.Row) error {
		*row = next
		s.log.AddRow(row)
		count++
		if count%batch != 0 {
			return nil
		}
		if rows.Add(batch) > mostRows {
			return errTooManyRows
		}
		return ctx.Err()
	})
}

// headOf returns the start of a file's text. It is empty for a pipe, which can be read
// only once, and after an error, which the ledger's reader will meet again and explain.
func headOf(path string) []byte {
	const size = 4096
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := textfile.Open(path, maxKeptSize)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, size))
	return head
}
