// Package gitref reads a suite as it was at a ref, by running git.
package gitref

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/git"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// fullID matches the whole ID of a commit, which a server can be asked for.
var fullID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Pair returns the settings with a base: what the suite at path asks, and serves, at a ref of the repository that holds it.
func Pair(ctx context.Context, settings suite.Settings, path, ref string) (suite.Settings, error) {
	repository := git.Folder(filepath.Dir(path))
	prefix, err := repository.Line(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return settings, fmt.Errorf("cannot read %s from Git (%w): give the old suite as a file, with --against-suite", safe.Code(ref), err)
	}
	base := suite.Base{Ref: ref}
	if fullID.MatchString(ref) {
		_ = repository.Have(ctx, ref) // If that fails, the commit is missing below.
		base.Ref = ref[:shortID]
	}
	if base.Commit, err = repository.Commit(ctx, ref); err != nil {
		return settings, fmt.Errorf("this clone has no ref %s: name a branch, a tag or a commit that it has, or run `git fetch` first "+
			"(actions/checkout needs `fetch-depth: 0`, and then has a branch as origin/NAME)", safe.Code(ref))
	}
	source := suite.Source{Name: safe.Code(base.Ref), Fetch: func(path string) ([]byte, error) {
		return file(ctx, repository, base.Commit, prefix, path)
	}}
	base.Suite, err = source.ReadRequests(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && settings.Serve != nil:
		base.Suite = settings.Suite // The change that adds the suite is judged too.
	case errors.Is(err, fs.ErrNotExist):
		return settings, fmt.Errorf("there is no %s at %s: name a ref that has the suite, or give the old suite as a file, with --against-suite",
			safe.Code(path), safe.Code(ref))
	case err != nil:
		return settings, err
	}
	return settings.Beside(base), nil
}

// shortID is how much of an ID a message shows.
const shortID = 10

// file returns what a tree has at a path on disk. The prefix is the folder's own place in the tree.
func file(ctx context.Context, f git.Folder, tree, prefix, path string) ([]byte, error) {
	folder, folderErr := filepath.Abs(string(f))
	full, pathErr := filepath.Abs(path)
	name, err := filepath.Rel(folder, full)
	if name = filepath.Join(prefix, name); errors.Join(folderErr, pathErr, err) != nil || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%s is outside the repository, so Git has no earlier version of it: use --against-suite", path)
	}
	answer, err := f.Run(ctx, tree+":"+filepath.ToSlash(name)+"\n", "cat-file", "--batch-check", "--follow-symlinks")
	if err != nil {
		return nil, err
	}
	// A file is described by its ID, its type and its size. Anything else is missing, a folder, or a link that leads out.
	fields := strings.Fields(string(answer))
	if len(fields) != 3 || fields[1] != "blob" {
		return nil, fs.ErrNotExist
	}
	if size, _ := strconv.Atoi(fields[2]); size > suite.MaxFileSize {
		return nil, fmt.Errorf("%s holds more than the limit of %s: check that it is the right file, or split it",
			path, textfile.Size(suite.MaxFileSize))
	}
	return f.Run(ctx, "", "cat-file", "blob", fields[0])
}
