package github

import (
	"context"
	"errors"
	"io/fs"

	gh "github.com/google/go-github/v66/github"
)

// branchPrefix starts the name of every branch that is proposed.
const branchPrefix = "tokenlag"

// A Proposal is a new version of one file, offered as a pull request.
type Proposal struct {
	// Name tells this proposal from others. A later one of the same name takes its place.
	Name string
	// Base is the branch to merge into, and Parent the commit of it that the file builds on.
	Base, Parent string
	Path         string
	Title, Body  string
	// flat keeps a slash out of the branch's name.
	flat bool
}

// Branch is the branch that holds the proposal. Pending and Push settle it.
func (p Proposal) Branch() string {
	if p.flat {
		return branchPrefix + "-" + p.Name
	}
	return branchPrefix + "/" + p.Name
}

// place chooses the flat name beside a branch "tokenlag", where Git allows no "tokenlag/…",
// and keeps it for as long as a branch has it.
func (c *Client) place(ctx context.Context, p *Proposal) error {
	flat := Proposal{Name: p.Name, flat: true}
	for _, branch := range []string{branchPrefix, flat.Branch()} {
		tip, err := c.retriedTip(ctx, branch)
		p.flat = tip != ""
		if err != nil || p.flat {
			return err
		}
	}
	return nil
}

// Pending returns the file as an earlier proposal of this name left it. It
// returns nil when there is none, or its pull request was merged or turned down.
func (c *Client) Pending(ctx context.Context, p *Proposal) ([]byte, error) {
	if err := c.place(ctx, p); err != nil {
		return nil, err
	}
	tip, err := c.retriedTip(ctx, p.Branch())
	if err != nil {
		return nil, err
	}
	return c.pendingAt(ctx, *p, tip)
}

func (c *Client) pendingAt(ctx context.Context, p Proposal, tip string) ([]byte, error) {
	if tip == "" {
		return nil, nil
	}
	var settled *gh.PullRequest
	err := c.retry(ctx, func() (err error) {
		settled, err = c.findPull(ctx, p, "closed", func(pull *gh.PullRequest) bool { return pull.GetHead().GetSHA() == tip })
		return err
	})
	if err != nil || settled != nil {
		return nil, err
	}
	data, err := c.ReadFile(ctx, tip, p.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// OpenPullRequest opens the pull request of a pushed proposal, or rewrites the
// one that is open, and returns its address.
func (c *Client) OpenPullRequest(ctx context.Context, p Proposal) (string, error) {
	var pull *gh.PullRequest
	write := func() error {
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
	}
	err := c.retry(ctx, write)
	if conflicts(err) { // Another job may just have opened it.
		err = c.retry(ctx, write)
	}
	return pull.GetHTMLURL(), err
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
