// Package gitref reads a suite as it was at a ref, by running git.
package gitref

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// Read reads what the suite at path asks at a ref of the Git repository that holds it.
func Read(ctx context.Context, path, ref string) (suite.Suite, error) {
	repository := gitFolder(filepath.Dir(path))
	if _, err := repository.run(ctx, "", "rev-parse", "--git-dir"); err != nil {
		return suite.Suite{}, fmt.Errorf("cannot read %s from Git (%w): give the old suite as a file, with --against-suite", safe.Code(ref), err)
	}
	tree, err := repository.run(ctx, "", "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{tree}")
	if err != nil {
		return suite.Suite{}, fmt.Errorf("this clone has no ref %s: name a branch, a tag or a commit that it has, or run `git fetch` first "+
			"(actions/checkout needs `fetch-depth: 0`, and then has a branch as origin/NAME)", safe.Code(ref))
	}
	prefix, err := repository.run(ctx, "", "rev-parse", "--show-prefix")
	if err != nil {
		return suite.Suite{}, err
	}
	source := suite.Source{Name: safe.Code(ref), Fetch: func(path string) ([]byte, error) {
		return repository.file(ctx, strings.TrimSpace(string(tree)), strings.TrimSuffix(string(prefix), "\n"), path)
	}}
	file, err := source.ReadRequests(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no %s at %s: name a ref that has the suite, or give the old suite as a file, with --against-suite",
			safe.Code(path), safe.Code(ref))
	}
	return file, err
}

// A gitFolder is a folder of a work tree.
type gitFolder string

// file returns what a tree has at a path on disk. The prefix is the folder's own place in the tree.
func (f gitFolder) file(ctx context.Context, tree, prefix, path string) ([]byte, error) {
	folder, folderErr := filepath.Abs(string(f))
	full, pathErr := filepath.Abs(path)
	name, err := filepath.Rel(folder, full)
	if name = filepath.Join(prefix, name); errors.Join(folderErr, pathErr, err) != nil || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%s is outside the repository, so Git has no earlier version of it: use --against-suite", path)
	}
	answer, err := f.run(ctx, tree+":"+filepath.ToSlash(name)+"\n", "cat-file", "--batch-check", "--follow-symlinks")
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
	return f.run(ctx, "", "cat-file", "blob", fields[0])
}

func (f gitFolder) run(ctx context.Context, input string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", string(f)}, args...)...)
	var complaint bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		line, _, _ := strings.Cut(complaint.String(), "\n")
		return nil, errors.New(safe.Line(cmp.Or(strings.TrimPrefix(line, "fatal: "), err.Error())))
	}
	return output, nil
}
