package github

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"

	gh "github.com/google/go-github/v66/github"
)

// ReadFile returns a file of the repository as it is at a commit, a branch or a
// tag. The error for a file that is not there is fs.ErrNotExist.
func (c *Client) ReadFile(ctx context.Context, ref, path string) ([]byte, error) {
	var data []byte
	err := c.retry(ctx, func() (err error) {
		data, err = c.download(ctx, ref, path)
		return err
	})
	if status(err) == http.StatusNotFound {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, fmt.Errorf("read %s at %s: %w", path, ref, err)
	}
	return data, nil
}

func (c *Client) download(ctx context.Context, ref, path string) ([]byte, error) {
	file, _, _, err := c.api.Repositories.GetContents(ctx, c.owner, c.name, path, &gh.RepositoryContentGetOptions{Ref: ref})
	switch {
	case err != nil:
		return nil, err
	case file == nil || file.Content == nil && file.SHA == nil:
		return nil, fs.ErrNotExist // a folder
	case file.GetEncoding() == "none": // over 1 MB, the answer only names the blob
		data, _, err := c.api.Git.GetBlobRaw(ctx, c.owner, c.name, file.GetSHA())
		return data, err
	}
	content, err := file.GetContent()
	return []byte(content), err
}

// MergedInto returns the commit that a merge commit merged into, or "" for any other commit.
func (c *Client) MergedInto(ctx context.Context, sha string) (string, error) {
	var commit *gh.Commit
	err := c.retry(ctx, func() (err error) {
		commit, _, err = c.api.Git.GetCommit(ctx, c.owner, c.name, sha)
		return err
	})
	if err != nil || len(commit.Parents) != 2 {
		return "", err
	}
	return commit.Parents[0].GetSHA(), nil
}
