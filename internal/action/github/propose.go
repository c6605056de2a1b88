package github

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	gh "github.com/google/go-github/v66/github"
)

// branchPrefix starts the name of every branch that is pushed.
const branchPrefix = "tokenlag/"

// A Proposal is a new version of one file, offered as a pull request.
type Proposal struct {
	// Name tells this proposal from others. A later one of the same name replaces it.
	Name string
	// Base is the branch to merge into, and Parent the commit of it that Content builds on.
	Base, Parent string
	Path         string
	Content      []byte
	Title, Body  string
}

// Branch is the branch that holds the proposal.
func (p Proposal) Branch() string { return branchPrefix + p.Name }

// Pending returns the file as an earlier proposal of this name left it. It
// returns nil when there is none, or its pull request was merged or turned down.
func (c *Client) Pending(ctx context.Context, p Proposal) ([]byte, error) {
	var tip string
	var settled *gh.PullRequest
	err := c.retry(ctx, func() (err error) {
		if tip, err = c.tip(ctx, p.Branch()); err != nil || tip == "" {
			return err
		}
		settled, err = c.findPull(ctx, p, "closed", func(pull *gh.PullRequest) bool { return pull.GetHead().GetSHA() == tip })
		return err
	})
	if err != nil || tip == "" || settled != nil {
		return nil, err
	}
	data, err := c.ReadFile(ctx, tip, p.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Push makes the proposal's branch one commit on top of Parent.
//
// The commit is made first and the branch then moved in one step. Resetting the
// branch to the base, even for a moment, would close its pull request.
func (c *Client) Push(ctx context.Context, p Proposal) error {
	return c.retry(ctx, func() error {
		repository, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
		if err != nil {
			return err
		}
		if p.Branch() == p.Base || p.Branch() == repository.GetDefaultBranch() {
			return fmt.Errorf("%s is the default branch or the one to merge into, which are never pushed to", p.Branch())
		}
		commit, err := c.commit(ctx, p)
		if err != nil {
			return err
		}
		tip, err := c.tip(ctx, p.Branch())
		ref := &gh.Reference{Ref: new("refs/heads/" + p.Branch()), Object: &gh.GitObject{SHA: commit.SHA}}
		switch {
		case err != nil:
		case tip == "":
			_, _, err = c.api.Git.CreateRef(ctx, c.owner, c.name, ref)
		default:
			_, _, err = c.api.Git.UpdateRef(ctx, c.owner, c.name, ref, true)
		}
		return err
	})
}

// OpenPullRequest opens the pull request of a pushed proposal, or rewrites the
// one that is open, and returns its address.
func (c *Client) OpenPullRequest(ctx context.Context, p Proposal) (string, error) {
	var pull *gh.PullRequest
	err := c.retry(ctx, func() error {
		open, err := c.findPull(ctx, p, "open", func(*gh.PullRequest) bool { return true })
		switch {
		case err != nil:
		case open == nil:
			pull, _, err = c.api.PullRequests.Create(ctx, c.owner, c.name,
				&gh.NewPullRequest{Title: &p.Title, Body: &p.Body, Head: new(p.Branch()), Base: &p.Base})
		default:
			pull, _, err = c.api.PullRequests.Edit(ctx, c.owner, c.name, open.GetNumber(), &gh.PullRequest{Title: &p.Title, Body: &p.Body})
		}
		return err
	})
	return pull.GetHTMLURL(), err
}

func (c *Client) commit(ctx context.Context, p Proposal) (*gh.Commit, error) {
	parent, _, err := c.api.Git.GetCommit(ctx, c.owner, c.name, p.Parent)
	if err != nil {
		return nil, err
	}
	tree, _, err := c.api.Git.CreateTree(ctx, c.owner, c.name, parent.GetTree().GetSHA(), []*gh.TreeEntry{
		{Path: &p.Path, Mode: new("100644"), Type: new("blob"), Content: new(string(p.Content))},
	})
	if err != nil {
		return nil, err
	}
	commit, _, err := c.api.Git.CreateCommit(ctx, c.owner, c.name,
		&gh.Commit{Message: &p.Title, Tree: tree, Parents: []*gh.Commit{{SHA: &p.Parent}}}, nil)
	return commit, err
}

// tip returns the commit that a branch is at, or "" when there is no such branch.
func (c *Client) tip(ctx context.Context, branch string) (string, error) {
	ref, _, err := c.api.Git.GetRef(ctx, c.owner, c.name, "heads/"+branch)
	if status(err) == http.StatusNotFound {
		return "", nil
	}
	return ref.GetObject().GetSHA(), err
}

func (c *Client) findPull(ctx context.Context, p Proposal, state string, matches func(*gh.PullRequest) bool) (*gh.PullRequest, error) {
	return find(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.List(ctx, c.owner, c.name,
			&gh.PullRequestListOptions{State: state, Head: c.owner + ":" + p.Branch(), Base: p.Base, ListOptions: page})
	}, func(pull *gh.PullRequest) bool { return p.isOfferedBy(pull) && matches(pull) })
}

// isOfferedBy checks what the list was asked for, since Gitea ignores its filters.
// A fork can have a branch of the same name.
func (p Proposal) isOfferedBy(pull *gh.PullRequest) bool {
	head, base := pull.GetHead(), pull.GetBase()
	return head.GetRef() == p.Branch() && base.GetRef() == p.Base && head.GetRepo().GetFullName() == base.GetRepo().GetFullName()
}
