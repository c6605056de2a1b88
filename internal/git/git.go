// Package git runs the git command.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// IsHookVariable reports whether Git sets a variable for a hook. In another checkout it would lead a command to the wrong files.
func IsHookVariable(name string) bool {
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"}, name)
}

// A Folder is a folder of a work tree.
type Folder string

// Run returns what a command prints. Its error is the first line of Git's complaint.
func (f Folder) Run(ctx context.Context, input string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", string(f)}, args...)...)
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return IsHookVariable(name)
	})
	// On an interrupt, Git ends its own children and takes back what it has half done.
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, 2*time.Second
	var complaint bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		line, _, _ := strings.Cut(complaint.String(), "\n")
		return nil, errors.New(safe.Line(cmp.Or(strings.TrimPrefix(line, "fatal: "), err.Error())))
	}
	return output, nil
}

// Line is Run for a command that prints one line.
func (f Folder) Line(ctx context.Context, args ...string) (string, error) {
	output, err := f.Run(ctx, "", args...)
	return strings.TrimSuffix(string(output), "\n"), err
}

// Commit returns the ID of the commit that a ref names.
func (f Folder) Commit(ctx context.Context, ref string) (string, error) {
	return f.Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
}

// Parents returns those of a commit, which a shallow clone knows of even where it lacks them.
func (f Folder) Parents(ctx context.Context, ref string) ([]string, error) {
	commit, err := f.Run(ctx, "", "cat-file", "commit", ref)
	header, _, _ := strings.Cut(string(commit), "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, found := strings.CutPrefix(line, "parent "); found {
			parents = append(parents, parent)
		}
	}
	return parents, err
}

// Have fetches the commit of a full ID from origin, unless the clone has it. A shallow clone gets that commit alone.
func (f Folder) Have(ctx context.Context, id string) error {
	if _, err := f.Commit(ctx, id); err == nil {
		return nil
	}
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	if shallow, _ := f.Line(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		fetch = append(fetch, "--depth=1")
	}
	_, err := f.Run(ctx, "", append(fetch, "--end-of-options", "origin", id)...)
	return err
}
