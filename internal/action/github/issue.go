package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// PassesToClose is how many passes in a row close an issue. One good night
// does not show that a fault which comes and goes is over.
const PassesToClose = 3

// passCount matches the hidden line in which an issue counts the passes since its last trouble.
var passCount = regexp.MustCompile(`(?m)^<!-- passes: (\d{1,3}) -->`)

// ReportTrouble opens the issue on a topic, or rewrites the one that is open. write is given that
// issue's text, or "" if there is none, and whether the title is new. It may be called again.
func (c *Client) ReportTrouble(ctx context.Context, topic Topic, title string, write func(earlier string, isNew bool) string) error {
	return c.retry(ctx, func() error {
		issue, err := c.openIssue(ctx, topic)
		if err != nil {
			return err
		}
		earlier := cmp.Or(issue, new(post))
		body := write(earlier.Body, earlier.Title != title)
		request := &gh.IssueRequest{Title: &title, Body: new(topic.sign(body))}
		if issue != nil {
			return c.editIssue(ctx, issue, request)
		}
		_, err = c.call(ctx, http.MethodPost, c.inRepository("issues"), request, nil)
		return err
	})
}

// ReportPass counts a pass in the open issue on a topic, closes it at PassesToClose, and reports whether
// there was one. write is given the issue's text and the new count.
func (c *Client) ReportPass(ctx context.Context, topic Topic, write func(earlier string, passes int) string) (found bool, err error) {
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
	request := &gh.IssueRequest{Body: new(topic.sign(fmt.Sprintf("%s\n\n<!-- passes: %d -->", write(issue.Body, passes), passes)))}
	if passes >= PassesToClose {
		request.State, request.StateReason = new("closed"), new("completed")
	}
	// Retried apart from the search, so that an edit whose answer was lost counts once.
	return true, c.retry(ctx, func() error { return c.editIssue(ctx, issue, request) })
}

// lately bounds the search among closed issues, of which a repository can have any number. It covers two runs of a weekly check.
const lately = 15 * 24 * time.Hour

// AmendClosed rewrites the last issue on a topic, if it was closed lately. amend is given its whole text.
func (c *Client) AmendClosed(ctx context.Context, topic Topic, amend func(earlier string) string) error {
	since := time.Now().Add(-lately).UTC().Format(time.RFC3339)
	return c.retry(ctx, func() error {
		issue, err := c.findIssue(ctx, topic, url.Values{"state": {"closed"}, "since": {since}})
		if err != nil || issue == nil {
			return err
		}
		body := amend(issue.Body)
		if body == issue.Body {
			return nil
		}
		return c.editIssue(ctx, issue, &gh.IssueRequest{Body: &body})
	})
}

func (c *Client) openIssue(ctx context.Context, topic Topic) (*post, error) {
	return c.findIssue(ctx, topic, url.Values{"state": {"open"}})
}

func (c *Client) findIssue(ctx context.Context, topic Topic, query url.Values) (*post, error) {
	query.Set("sort", "updated") // Ours is edited every night, so it comes early in this order.
	return c.findPost(ctx, topic, func(page gh.ListOptions) ([]*post, *gh.Response, error) {
		posts, response, err := c.listPosts(ctx, "issues", query, page)
		return slices.DeleteFunc(posts, func(p *post) bool { return p.PullRequest != nil }), response, err
	})
}

func (c *Client) editIssue(ctx context.Context, issue *post, request *gh.IssueRequest) error {
	_, err := c.call(ctx, http.MethodPatch, c.inRepository(fmt.Sprint("issues/", issue.Number)), request, nil)
	return err
}
