package action

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// The step runs in the workspace, so relative paths here are relative to it.

// inWorkspace shortens a path inside the workspace to a relative one, which
// means the same in the container and on the runner.
func inWorkspace(path string) string {
	if workspace, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if relative, err := filepath.Rel(workspace, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return filepath.Clean(path)
}

// inRepository returns the name that GitHub has for a file of the workspace.
// The repository may be checked out into a folder of it.
func inRepository(path string) (string, error) {
	path = inWorkspace(path)
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("%s is outside the workspace, so it is no file of the repository", path)
	}
	name, err := filepath.Rel(checkoutOf(path), path)
	return filepath.ToSlash(name), err
}

// checkoutOf returns the folder of the workspace that the repository with that file is checked out into.
func checkoutOf(path string) string {
	for dir := filepath.Dir(path); dir != "." && filepath.IsLocal(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return "."
}

// findLedgers expands the folders and patterns of the ledger input. No shell does that here.
func findLedgers(entries []string) ([]string, error) {
	var ledgers []string
	for _, entry := range entries {
		matches := []string{entry}
		if _, err := os.Stat(entry); err != nil {
			matches, _ = filepath.Glob(entry) // a malformed pattern matches nothing
		}
		before := len(ledgers)
		for _, match := range matches {
			found, err := ledgersIn(match)
			if err != nil {
				return nil, err
			}
			ledgers = append(ledgers, found...)
		}
		if len(ledgers) == before {
			return nil, fmt.Errorf("there is no ledger at %s; "+
				"if it comes from another job, see that its artifact was downloaded and has not expired", entry)
		}
	}
	return ledgers, nil
}

// ledgersIn returns a file itself, and of a folder the JSON Lines files at any depth.
func ledgersIn(root string) ([]string, error) {
	var ledgers []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (path == root || strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".jsonl")) {
			ledgers = append(ledgers, path)
		}
		return err
	})
	return ledgers, err
}

// handOver gives a file of the workspace, and the folders above it, to the
// workspace's owner. The container runs as root and later steps do not.
func handOver(path string) {
	workspace, err := os.Stat(".")
	if err != nil {
		return
	}
	uid, gid, known := textfile.Owner(workspace)
	if !known {
		return
	}
	for path = inWorkspace(path); filepath.IsLocal(path) && path != "."; path = filepath.Dir(path) {
		_ = os.Lchown(path, uid, gid) // Only root may do this, and only root needs to.
	}
}
