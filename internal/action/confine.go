package action

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// confinedTo returns the rule for the files that a pull request's suite may send: those of the
// repository that holds the suite. The runner's other files, and .git, hold tokens.
func confinedTo(suitePath string) func(path string) error {
	root := checkoutOf(suitePath)
	if !filepath.IsLocal(suitePath) {
		root = filepath.Dir(suitePath) // The workflow put it there.
	}
	return func(path string) error {
		inside, err := within(root, path, filepath.Abs)
		if inside {
			inside, err = within(root, path, resolved)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil // Reading it says so.
		case err == nil && !inside:
			return fmt.Errorf("%s leads out of the repository, or into .git. "+
				"On a pull request a probe may send only the repository's own files: "+
				"commit the file, or have an earlier step copy it into the checkout", path)
		}
		return err
	}
}

// within reports whether path lies under root and in no .git, once locate has placed both.
func within(root, path string, locate func(string) (string, error)) (bool, error) {
	root, rootErr := locate(root)
	path, pathErr := locate(path)
	if err := errors.Join(rootErr, pathErr); err != nil {
		return false, err
	}
	relative, err := filepath.Rel(root, path)
	// macOS and Windows take any letter case, and Windows also a short name and trailing dots.
	isGit := func(name string) bool {
		name, _, _ = strings.Cut(strings.ToLower(name), ":")
		return strings.TrimRight(name, ". ") == ".git" || name == "git~1"
	}
	return err == nil && filepath.IsLocal(relative) && !slices.ContainsFunc(strings.Split(relative, string(filepath.Separator)), isGit), nil
}

func resolved(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
