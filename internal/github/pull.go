package github

import (
	"context"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// A Comment is the one comment that a pull request gets on a topic.
type Comment struct {
	PullRequest int
	Topic       string
	// First is the text of a new comment. When it is empty, none is created.
	First string
	// Later is the text that replaces an earlier comment's.
	Later string
}

// SetComment edits the comment on the topic, or else creates it.
func (c *Client) SetComment(ctx context.Context, comment Comment) error {
	mark := newMarker(comment.Topic)
	posted := false
	return c.retry(ctx, func() error {
		earlier, err := find(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
			return c.api.Issues.ListComments(ctx, c.owner, c.name, comment.PullRequest, &gh.IssueListCommentsOptions{ListOptions: page})
		}, func(found *gh.IssueComment) bool {
			return c.wrote(ctx, mark, found.GetBody(), found.GetUser())
		})
		switch {
		case err != nil:
		case earlier != nil && !posted:
			_, _, err = c.api.Issues.EditComment(ctx, c.owner, c.name, earlier.GetID(), &gh.IssueComment{Body: new(mark.sign(comment.Later))})
		case earlier == nil && comment.First != "":
			posted = true
			_, _, err = c.api.Issues.CreateComment(ctx, c.owner, c.name, comment.PullRequest, &gh.IssueComment{Body: new(mark.sign(comment.First))})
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
