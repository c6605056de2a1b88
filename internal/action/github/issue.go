package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	gh "github.com/google/go-github/v66/github"
)

// PassesToClose is how many passes in a row close an issue. One good night
// does not show that a fault which comes and goes is over.
const PassesToClose = 3

// passCount matches the hidden line in which an issue counts the passes since its last trouble.
var passCount = regexp.MustCompile(`(?m)^<!-- passes: (\d{1,3}) -->`)

// ReportTrouble opens the issue on a topic, or rewrites the one that is open.
// It reports whether this title is new.
func (c *Client) ReportTrouble(ctx context.Context, topic Topic, title, body string) (isNew bool, err error) {
	request := &gh.IssueRequest{Title: &title, Body: new(topic.sign(body))}
	err = c.retry(ctx, func() error {
		issue, err := c.openIssue(ctx, topic)
		isNew = isNew || err == nil && (issue == nil || issue.Title != title)
		switch {
		case err != nil:
		case issue == nil:
			_, err = c.call(ctx, http.MethodPost, c.inRepository("issues"), request, nil)
		default:
			err = c.editIssue(ctx, issue, request)
		}
		return err
	})
	return isNew, err
}

// ReportPass counts a pass in the open issue on a topic, if there is one, and
// closes it at PassesToClose. body gives the issue's text for the new count.
func (c *Client) ReportPass(ctx context.Context, topic Topic, body func(passes int) string) (closed bool, err error) {
	var issue *post
	err = c.retry(ctx, func() (err error) {
		issue, err = c.openIssue(ctx, topic)
		return err
	})
	if err != nil || issue == nil {
		return false, err
	}
	passes := 1
	if match := passCount.FindStringSubmatch(issue.Body); match != nil {
		earlier, _ := strconv.Atoi(match[1]) // at most three digits
		passes += earlier
	}
	request := &gh.IssueRequest{Body: new(topic.sign(fmt.Sprintf("%s\n\n<!-- passes: %d -->", body(passes), passes)))}
	if passes >= PassesToClose {
		request.State, request.StateReason = new("closed"), new("completed")
	}
	// Retried apart from the search, so that an edit whose answer was lost counts once.
	return passes >= PassesToClose, c.retry(ctx, func() error { return c.editIssue(ctx, issue, request) })
}

func (c *Client) openIssue(ctx context.Context, topic Topic) (*post, error) {
	return c.findPost(ctx, topic, func(page gh.ListOptions) ([]*post, *gh.Response, error) {
		// Ours is edited every night, so it comes early in this order.
		posts, response, err := c.listPosts(ctx, "issues", url.Values{"state": {"open"}, "sort": {"updated"}}, page)
		return slices.DeleteFunc(posts, func(p *post) bool { return p.PullRequest != nil }), response, err
	})
}

func (c *Client) editIssue(ctx context.Context, issue *post, request *gh.IssueRequest) error {
	_, err := c.call(ctx, http.MethodPatch, c.inRepository(fmt.Sprint("issues/", issue.Number)), request, nil)
	return err
}
