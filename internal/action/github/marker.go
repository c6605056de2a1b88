package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// MaxBodyBytes is the most text that a comment, an issue or a pull request
// takes here. GitHub's limit is 65,536 characters; the rest is for the marker.
const MaxBodyBytes = 65_000

// A marker is the hidden last line by which a later run finds a comment or an issue.
type marker string

// newMarker hashes the topic, so that no name can end the HTML comment.
func newMarker(topic string) marker {
	sum := sha256.Sum256([]byte(topic))
	return marker(fmt.Sprintf("<!-- tokenlag %x -->", sum[:8]))
}

func (m marker) sign(body string) string { return strings.TrimSpace(body) + "\n\n" + string(m) }

// wrote reports whether a text is an earlier run's. Anyone can paste a marker,
// so its author must be a bot or the token's user. A marker in a quotation, or in a
// model's name, does not start a line.
func (c *Client) wrote(ctx context.Context, m marker, body string, author *gh.User) bool {
	if !strings.Contains(body, "\n"+string(m)) {
		return false
	}
	login := author.GetLogin()
	if author.GetType() == "Bot" || strings.HasSuffix(login, "[bot]") {
		return true
	}
	return login != "" && strings.EqualFold(login, c.tokenUser(ctx))
}

// tokenUser returns the login of a personal token. GitHub does not tell an
// app's token, such as the workflow's own, who it is.
func (c *Client) tokenUser(ctx context.Context) string {
	if c.login == nil {
		var user *gh.User
		_ = c.retry(ctx, func() (err error) { // without an answer, only bots count
			user, _, err = c.api.Users.Get(ctx, "")
			return err
		})
		c.login = new(user.GetLogin())
	}
	return *c.login
}
