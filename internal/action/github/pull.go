package github

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v66/github"

	"github.com/tokenlag/tokenlag/internal/action/runner"
)

// SetComment keeps the one comment that a pull request gets on a topic. write is given
// that comment's text, or "" if there is none, and returns the new one, or "" for no change.
func (c *Client) SetComment(ctx context.Context, pullRequest int, topic Topic, write func(earlier string) string) error {
	return c.retry(ctx, func() error {
		earlier, err := c.findPost(ctx, topic, func(page gh.ListOptions) ([]*post, *gh.Response, error) {
			return c.listPosts(ctx, fmt.Sprintf("issues/%d/comments", pullRequest), url.Values{}, page)
		})
		if err != nil {
			return err
		}
		body := write(cmp.Or(earlier, new(post)).Body)
		comment := &gh.IssueComment{Body: new(topic.sign(body))}
		switch {
		case body == "":
		case earlier == nil:
			_, _, err = c.api.Issues.CreateComment(ctx, c.owner, c.name, pullRequest, comment)
		default:
			_, _, err = c.api.Issues.EditComment(ctx, c.owner, c.name, earlier.ID, comment)
		}
		return err
	})
}

// HasLabel reports whether a pull request has a label now.
func (c *Client) HasLabel(ctx context.Context, pullRequest int, name string) (bool, error) {
	var label *gh.Label
	err := c.retry(ctx, func() (err error) {
		label, err = find(func(page gh.ListOptions) ([]*gh.Label, *gh.Response, error) {
			return c.api.Issues.ListLabelsByIssue(ctx, c.owner, c.name, pullRequest, &page)
		}, func(found *gh.Label) bool { return strings.EqualFold(found.GetName(), name) })
		return err
	})
	return label != nil, err
}

// OpenPullAt returns the open pull request whose head is the commit, or nil.
func (c *Client) OpenPullAt(ctx context.Context, sha string) (*runner.Change, error) {
	var pull *gh.PullRequest
	err := c.retry(ctx, func() (err error) {
		pull, err = find(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
			latestFirst := gh.PullRequestListOptions{State: "open", Sort: "updated", Direction: "desc", ListOptions: page}
			return c.api.PullRequests.List(ctx, c.owner, c.name, &latestFirst)
		}, func(found *gh.PullRequest) bool { return found.GetHead().GetSHA() == sha })
		return err
	})
	if pull == nil {
		return nil, err
	}
	head, base := pull.GetHead(), pull.GetBase()
	return &runner.Change{
		Number: pull.GetNumber(), Base: cmp.Or(base.GetSHA(), base.GetRef()), BaseBranch: base.GetRef(),
		HeadBranch: head.GetRef(), HeadSHA: sha,
		Fork:       !strings.EqualFold(head.GetRepo().GetFullName(), base.GetRepo().GetFullName()),
		Dependabot: pull.GetUser().GetLogin() == runner.Dependabot,
	}, nil
}
