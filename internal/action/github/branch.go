package github

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	gh "github.com/google/go-github/v66/github"
)

// A Branch is the files of a branch at one commit. One that does not exist has none.
type Branch struct {
	client    *Client
	name      string
	tip, tree string
	// blobs names each file's content, and contents holds those that were read, at any commit.
	blobs    map[string]string
	contents map[string][]byte
}

// OpenBranch lists the files of a branch as it is now.
func (c *Client) OpenBranch(ctx context.Context, name string) (*Branch, error) {
	b := &Branch{client: c, name: name, contents: map[string][]byte{}}
	return b, b.refresh(ctx)
}

func (b *Branch) refresh(ctx context.Context) error {
	c := b.client
	return c.retry(ctx, func() (err error) {
		b.blobs = map[string]string{}
		if b.tip, err = c.tip(ctx, b.name); err != nil || b.tip == "" {
			return err
		}
		commit, _, err := c.api.Git.GetCommit(ctx, c.owner, c.name, b.tip)
		if err != nil {
			return err
		}
		b.tree = commit.GetTree().GetSHA()
		tree, _, err := c.api.Git.GetTree(ctx, c.owner, c.name, b.tree, true)
		if err != nil {
			return err
		}
		if tree.GetTruncated() {
			return fmt.Errorf("the branch %s has more files than the API lists: name a branch of its own", b.name)
		}
		for _, entry := range tree.Entries {
			if entry.GetType() == "blob" {
				b.blobs[entry.GetPath()] = entry.GetSHA()
			}
		}
		return nil
	})
}

// Paths lists the branch's files, sorted.
func (b *Branch) Paths() []string { return slices.Sorted(maps.Keys(b.blobs)) }

// Read returns a file, which must not be changed. The error for one that is not there is fs.ErrNotExist.
func (b *Branch) Read(ctx context.Context, path string) (content []byte, err error) {
	blob, exists := b.blobs[path]
	if !exists {
		return nil, fs.ErrNotExist
	}
	if content, read := b.contents[blob]; read {
		return content, nil
	}
	if content, err = b.client.ReadFile(ctx, b.tip, path); err == nil {
		b.contents[blob] = content
	}
	return content, err
}

// Commit adds or replaces the files that change returns, if any, and starts a branch that does
// not exist without a parent. It never forces: where another job's commit came first,
// it moves on to that commit and calls change again.
func (b *Branch) Commit(ctx context.Context, message string, change func() (map[string]string, error)) error {
	stale := false
	return b.client.racing(ctx, b.name, func() (string, error) {
		if stale {
			if err := b.refresh(ctx); err != nil {
				return b.tip, err
			}
		}
		stale = true
		files, err := change()
		if err != nil || len(files) == 0 {
			return b.tip, err
		}
		return b.tip, b.client.retry(ctx, func() error { return b.push(ctx, message, files) })
	})
}

func (b *Branch) push(ctx context.Context, message string, files map[string]string) error {
	c := b.client
	var entries []*gh.TreeEntry
	for _, path := range slices.Sorted(maps.Keys(files)) {
		entries = append(entries, &gh.TreeEntry{Path: &path, Mode: new("100644"), Type: new("blob"), Content: new(files[path])})
	}
	draft, base := &gh.Commit{Message: &message}, ""
	if b.tip != "" {
		draft.Parents, base = []*gh.Commit{{SHA: &b.tip}}, b.tree
	}
	err := c.stillAt(ctx, b.name, b.tip)
	if err != nil {
		return err
	}
	if draft.Tree, _, err = c.api.Git.CreateTree(ctx, c.owner, c.name, base, entries); err != nil {
		return err
	}
	commit, _, err := c.api.Git.CreateCommit(ctx, c.owner, c.name, draft, nil)
	if err != nil {
		return err
	}
	ref := reference(b.name, commit.GetSHA())
	if b.tip == "" {
		_, _, err = c.api.Git.CreateRef(ctx, c.owner, c.name, ref)
	} else {
		_, _, err = c.api.Git.UpdateRef(ctx, c.owner, c.name, ref, false)
	}
	return err
}

// Publish asks GitHub Pages to build the site, if it is served from this branch: a commit made
// with a workflow's own token starts no build. Without a site or the permission, it does nothing.
func (b *Branch) Publish(ctx context.Context) error {
	c := b.client
	err := c.retry(ctx, func() error {
		site, _, err := c.api.Repositories.GetPagesInfo(ctx, c.owner, c.name)
		if err == nil && site.GetSource().GetBranch() == b.name && site.GetBuildType() != "workflow" {
			_, _, err = c.api.Repositories.RequestPageBuild(ctx, c.owner, c.name)
		}
		return err
	})
	if Refused(err) {
		return nil
	}
	return err
}

// DefaultBranch returns the name of the repository's default branch.
func (c *Client) DefaultBranch(ctx context.Context) (name string, err error) {
	err = c.retry(ctx, func() error {
		repository, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
		name = repository.GetDefaultBranch()
		return err
	})
	return name, err
}
