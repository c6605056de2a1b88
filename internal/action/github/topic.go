package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// MaxBodyBytes is the most text that a comment, an issue or a pull request
// takes here. GitHub's limit is 65,536 characters; the rest is for the markers.
const MaxBodyBytes = 65_000

// A Topic is what one comment or one issue is about.
type Topic struct {
	Name string
	// Fallback, if set, is the Name that the same step uses when it cannot work
	// this one out. Either takes over the other's text rather than adding a second.
	Fallback string
	// Shared, if set, is the Name that the step shared with others in earlier releases. Its text is taken over.
	Shared string
}

// marker is a hidden line by which a later run finds a text. It hashes the name, so that none can end the HTML comment.
func marker(kind, name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("\n<!-- %s %x -->", kind, sum[:8])
}

const (
	nameMarker     = "tokenlag"
	fallbackMarker = "tokenlag or"
)

func (t Topic) sign(body string) string {
	signed := strings.TrimSpace(body) + "\n"
	if t.Fallback != "" {
		signed += marker(fallbackMarker, t.Fallback)
	}
	return signed + marker(nameMarker, t.Name)
}

// A post is a comment or an issue. It has only the fields that every server
// agrees on: go-github cannot decode the repository in an issue of Gitea's.
type post struct {
	ID          int64
	Number      int
	Title, Body string
	User        struct{ Login string }
	PullRequest *struct{} `json:"pull_request"`
}

// findPost returns an earlier run's post on the topic from a list, or nil.
// A marker in a quotation, or in a model's name, does not start a line.
func (c *Client) findPost(ctx context.Context, topic Topic, list func(gh.ListOptions) ([]*post, *gh.Response, error)) (*post, error) {
	var inherited *post
	var unknownAuthor error
	own, err := find(list, func(found *post) bool {
		named := strings.Contains(found.Body, marker(nameMarker, topic.Name))
		related := strings.Contains(found.Body, marker(fallbackMarker, topic.Name)) ||
			topic.Fallback != "" && strings.Contains(found.Body, marker(nameMarker, topic.Fallback)) ||
			topic.Shared != "" && strings.Contains(found.Body, marker(nameMarker, topic.Shared))
		if !named && !related {
			return false
		}
		var ours bool
		if ours, unknownAuthor = c.isOurs(ctx, found.User.Login); ours && inherited == nil {
			inherited = found
		}
		return ours && named || unknownAuthor != nil
	})
	if err = cmp.Or(err, unknownAuthor); err != nil {
		return nil, err
	}
	return cmp.Or(own, inherited), nil
}

// listPosts reads a page of one of the repository's lists.
func (c *Client) listPosts(ctx context.Context, path string, query url.Values, page gh.ListOptions) ([]*post, *gh.Response, error) {
	var posts []*post
	query.Set("per_page", strconv.Itoa(page.PerPage))
	query.Set("page", strconv.Itoa(max(page.Page, 1)))
	response, err := c.call(ctx, http.MethodGet, c.inRepository(path)+"?"+query.Encode(), nil, &posts)
	return posts, response, err
}
