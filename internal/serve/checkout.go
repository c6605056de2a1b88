package serve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/git"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A checkout is a commit's files in a temporary folder. It is a Git worktree, as is each submodule in it,
// so it costs no download and leaves the head's files, index and branch alone.
type checkout struct {
	// root is its folder, and headRoot that of the working tree.
	root, headRoot string
	worktrees      []worktree
}

type worktree struct {
	repository git.Folder
	path       string
	guard      guard
}

// make returns the place in the checkout that the folder has in its repository.
func (c *checkout) make(ctx context.Context, folder, commit string) (string, error) {
	top, err := git.Folder(folder).Line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	prefix, err := git.Folder(folder).Line(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return "", err
	}
	c.headRoot = filepath.FromSlash(top)
	// Only the user may enter this folder, which will hold the .env files.
	if c.root, err = os.MkdirTemp("", "tokenlag-base-"); err != nil {
		return "", err
	}
	if err := c.add(ctx, git.Folder(top), commit, c.root); err != nil {
		return "", err
	}
	inside := filepath.Join(c.root, prefix)
	if _, err := os.Stat(inside); err != nil {
		return "", fmt.Errorf("it has no folder %s, where the suite is", safe.Code(prefix))
	}
	return inside, c.copyDotEnvs(ctx, git.Folder(top))
}

func (c *checkout) add(ctx context.Context, repository git.Folder, commit, path string) error {
	cleanUp := `sleep 3; chmod -R u+w "$2"; rm -rf "$2"; git -C "$1" worktree remove --force --force "$2"`
	c.worktrees = append(c.worktrees, worktree{repository, path, onOurEnd(cleanUp, string(repository), path)})
	// The user's hooks are for checkouts that the user makes.
	noHooks := "core.hooksPath=" + os.DevNull
	if _, err := repository.Run(ctx, "", "-c", noHooks, "worktree", "add", "--detach", "--quiet", path, commit); err != nil {
		return err
	}
	entries, err := git.Folder(path).Run(ctx, "", "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(string(entries), "\x00") {
		// An entry is its mode, its ID and its stage, and then its path.
		about, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fields[0] == "160000" {
			if err := c.addSubmodule(ctx, repository, path, name, fields[1]); err != nil {
				return fmt.Errorf("submodule %s: %w", safe.Code(name), err)
			}
		}
	}
	return nil
}

// addSubmodule takes it from the head's copy. One that the head has left empty stays empty here too.
func (c *checkout) addSubmodule(ctx context.Context, repository git.Folder, path, name, commit string) error {
	heads := filepath.Join(string(repository), name)
	if _, err := os.Stat(filepath.Join(heads, ".git")); err == nil {
		if err := git.Folder(heads).Have(ctx, commit); err != nil {
			return err
		}
		return c.add(ctx, git.Folder(heads), commit, filepath.Join(path, name))
	}
	if left, err := os.ReadDir(heads); err == nil && len(left) == 0 {
		return nil
	}
	_, err := git.Folder(path).Run(ctx, "", "submodule", "update", "--init", "--recursive", "--", name)
	return err
}

// copyDotEnvs gives the base the ignored files from which the head takes its settings. Without them it would be another app.
func (c *checkout) copyDotEnvs(ctx context.Context, repository git.Folder) error {
	ignored, err := repository.Run(ctx, "", "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(c.root) // No link in the checkout leads a copy out of it.
	if err != nil {
		return err
	}
	defer root.Close()
	for name := range strings.SplitSeq(string(ignored), "\x00") {
		source := filepath.Join(string(repository), name)
		if info, err := os.Stat(source); err != nil || !isDotEnv(info.Name()) || !info.Mode().IsRegular() || info.Size() > maxDotEnv {
			continue
		}
		text, err := os.ReadFile(source)
		if err == nil {
			err = root.WriteFile(name, text, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // The base may lack the folder.
			return err
		}
	}
	return nil
}

func (c *checkout) remove() error {
	if c.root == "" {
		return nil
	}
	// Some builds leave folders that cannot be written to, as Go does its modules.
	_ = filepath.WalkDir(c.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	err := os.RemoveAll(c.root)
	for _, tree := range slices.Backward(c.worktrees) {
		// This fails only for one that Git never got to add.
		_, _ = tree.repository.Run(context.Background(), "", "worktree", "remove", "--force", "--force", tree.path)
		tree.guard.dismiss()
	}
	if err != nil {
		return fmt.Errorf("the base's checkout could not be removed: %w", err)
	}
	return nil
}
