package github

import (
	"context"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// SetComment keeps the one comment that a pull request gets on a topic. write is given
// that comment's text, or "" if there is none, and returns the new one, or "" for no change.
func (c *Client) SetComment(ctx context.Context, pullRequest int, topic string, write func(earlier string) string) error {
	mark := newMarker(topic)
	return c.retry(ctx, func() error {
		earlier, err := find(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
			return c.api.Issues.ListComments(ctx, c.owner, c.name, pullRequest, &gh.IssueListCommentsOptions{ListOptions: page})
		}, func(found *gh.IssueComment) bool {
			return c.wrote(ctx, mark, found.GetBody(), found.GetUser())
		})
		if err != nil {
			return err
		}
		body := write(earlier.GetBody())
		comment := &gh.IssueComment{Body: new(mark.sign(body))}
		switch {
		case body == "":
		case earlier == nil:
			_, _, err = c.api.Issues.CreateComment(ctx, c.owner, c.name, pullRequest, comment)
		default:
			_, _, err = c.api.Issues.EditComment(ctx, c.owner, c.name, earlier.GetID(), comment)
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
