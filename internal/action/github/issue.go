package github

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	gh "github.com/google/go-github/v66/github"
)

// PassesToClose is how many passes in a row close an issue. One good night
// does not show that a fault which comes and goes is over.
const PassesToClose = 3

// passCount matches the hidden line in which an issue counts the passes since its last trouble.
var passCount = regexp.MustCompile(`(?m)^<!-- passes: (\d{1,3}) -->`)

// ReportTrouble opens the issue on a topic, or rewrites the one that is open.
func (c *Client) ReportTrouble(ctx context.Context, topic, title, body string) error {
	mark := newMarker(topic)
	request := &gh.IssueRequest{Title: &title, Body: new(mark.sign(body))}
	return c.retry(ctx, func() error {
		issue, err := c.openIssue(ctx, mark)
		switch {
		case err != nil:
		case issue == nil:
			_, _, err = c.api.Issues.Create(ctx, c.owner, c.name, request)
		default:
			_, _, err = c.api.Issues.Edit(ctx, c.owner, c.name, issue.GetNumber(), request)
		}
		return err
	})
}

// ReportPass counts a pass in the open issue on a topic, if there is one, and
// closes it at PassesToClose. body gives the issue's text for the new count.
func (c *Client) ReportPass(ctx context.Context, topic string, body func(passes int) string) error {
	mark := newMarker(topic)
	var issue *gh.Issue
	err := c.retry(ctx, func() (err error) {
		issue, err = c.openIssue(ctx, mark)
		return err
	})
	if err != nil || issue == nil {
		return err
	}
	passes := 1
	if match := passCount.FindStringSubmatch(issue.GetBody()); match != nil {
		earlier, _ := strconv.Atoi(match[1]) // at most three digits
		passes += earlier
	}
	request := &gh.IssueRequest{Body: new(mark.sign(fmt.Sprintf("%s\n\n<!-- passes: %d -->", body(passes), passes)))}
	if passes >= PassesToClose {
		request.State, request.StateReason = new("closed"), new("completed")
	}
	// Retried apart from the search, so that an edit whose answer was lost counts once.
	return c.retry(ctx, func() error {
		_, _, err := c.api.Issues.Edit(ctx, c.owner, c.name, issue.GetNumber(), request)
		return err
	})
}

func (c *Client) openIssue(ctx context.Context, mark marker) (*gh.Issue, error) {
	return find(func(page gh.ListOptions) ([]*gh.Issue, *gh.Response, error) {
		// Ours is edited every night, so it comes early in this order.
		return c.api.Issues.ListByRepo(ctx, c.owner, c.name, &gh.IssueListByRepoOptions{State: "open", Sort: "updated", ListOptions: page})
	}, func(found *gh.Issue) bool {
		return !found.IsPullRequest() && c.wrote(ctx, mark, found.GetBody(), found.GetUser())
	})
}
