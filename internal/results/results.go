// Package results keeps what a check leaves behind for a CI system: its ledger, and its report in every format.
package results

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
)

// LedgerFile lies beside the reports, whose names come from the table of formats.
const LedgerFile = "ledger.jsonl"

// A Folder holds the results. The empty one keeps nothing.
type Folder string

// Open makes the folder and its ledger, if they are not there. A ledger that is there keeps its rows.
func Open(path string) (Folder, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return "", err
	}
	folder := Folder(path)
	return folder, folder.Append()
}

// Path is that of a file in the folder.
func (f Folder) Path(file string) string {
	if f == "" {
		return ""
	}
	return filepath.ToSlash(filepath.Join(string(f), file))
}

// Ledger is the path of the folder's ledger.
func (f Folder) Ledger() string { return f.Path(LedgerFile) }

// Append adds rounds that were not measured into the folder's ledger, so that it always holds what was judged.
func (f Folder) Append(rounds ...ledger.Round) error {
	if f == "" {
		return nil
	}
	out, err := ledger.OpenWriter(f.Ledger())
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

// WriteReports keeps the result in each of its formats, and returns their paths by the format's name.
// redact takes the secrets out of a report's text.
func (f Folder) WriteReports(output render.Output, redact func(string) string) (paths map[string]string, failures error) {
	paths = map[string]string{}
	for _, format := range render.FormatsOf(output.Result) {
		if f == "" || format.File == "" {
			continue
		}
		paths[format.Name] = f.Path(format.File)
		var content strings.Builder
		err := format.Write(&content, output)
		if err == nil {
			err = os.WriteFile(paths[format.Name], []byte(redact(content.String())), 0o666)
		}
		failures = errors.Join(failures, err)
	}
	return paths, failures
}
