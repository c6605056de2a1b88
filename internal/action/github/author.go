package github

import (
	"context"
	"net/http"
	"strings"
)

// workflowBot writes for a workflow's own token on GitHub.
const workflowBot = "github-actions[bot]"

// isOurs reports whether an earlier run can have written as this user. Anyone
// can paste a marker, and bots that mirror comments do.
func (c *Client) isOurs(ctx context.Context, author string) (bool, error) {
	if author == workflowBot {
		return true, nil
	}
	if c.login == nil {
		login, err := c.tokenUser(ctx)
		// Guessing now would leave a second comment for good.
		if _, limited := rateLimitWait(err); limited || transient(err) {
			return false, err
		}
		c.login = &login
	}
	return author != "" && strings.EqualFold(author, *c.login), nil
}

// tokenUser returns the token's login. GitHub tells an app its own only through GraphQL.
func (c *Client) tokenUser(ctx context.Context) (string, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if !Refused(err) {
		return user.GetLogin(), err
	}
	var answer struct {
		Data struct{ Viewer struct{ Login string } }
	}
	// The REST API is at the root of its host or, on Enterprise Server, at /api/v3 beside /api/graphql.
	_, err = c.call(ctx, http.MethodPost, "../graphql", map[string]string{"query": "{viewer{login}}"}, &answer)
	return answer.Data.Viewer.Login, err
}
