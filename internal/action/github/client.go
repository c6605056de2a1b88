// Package github keeps tokenlag's traces in a repository: the comment on a pull
// request, the nightly issue and proposed baselines. It works through the REST
// API alone, since the Action's image has no git.
package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v66/github"

	"github.com/tokenlag/tokenlag/internal/pause"
)

const (
	maxRedirects = 5
	pageSize     = 100
	maxPages     = 100
)

// A Client acts on one repository for one step, and waits two minutes at most in all. It is not safe for concurrent use.
type Client struct {
	api         *gh.Client
	owner, name string
	retrier
	// login is the token's user once it was asked for, and "" where the server does not tell.
	login *string
}

// New returns a client for the repository "owner/name" at the API's address.
func New(apiURL, repository, token string) (*Client, error) {
	owner, name, _ := strings.Cut(repository, "/")
	if owner == "" || name == "" {
		return nil, fmt.Errorf("GITHUB_REPOSITORY is %q, not owner/name", repository)
	}
	base, err := url.Parse(strings.TrimSuffix(apiURL, "/") + "/")
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("GITHUB_API_URL is %q, not an address", apiURL)
	}
	if token == "" {
		return nil, errors.New("the github-token input is empty")
	}
	allowed := &allowance{left: stepAllowance}
	api := gh.NewClient(&http.Client{Transport: allowed, CheckRedirect: stayOnHost}).WithAuthToken(token)
	api.BaseURL, api.UserAgent = base, "tokenlag"
	return &Client{api: api, owner: owner, name: name, retrier: retrier{sleep: pause.For, allowed: allowed}}, nil
}

// call sends a request that go-github has no method for, or whose answer it cannot decode.
func (c *Client) call(ctx context.Context, method, path string, body, answer any) (*gh.Response, error) {
	request, err := c.api.NewRequest(method, path, body)
	if err != nil {
		return nil, err
	}
	return c.api.Do(ctx, request, answer)
}

func (c *Client) inRepository(path string) string {
	return "repos/" + c.owner + "/" + c.name + "/" + path
}

var errRedirect = errors.New("the API redirected to another host, or too often")

// stayOnHost follows the redirects of a renamed repository and no others:
// go-github would send the token along to any host.
func stayOnHost(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
		return errRedirect
	}
	return nil
}

// Unsupported reports whether the server's API has no such call, whoever asks.
// Its router answers then, without the message that the API gives every refusal.
func Unsupported(err error) bool {
	answer, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return false
	}
	code := status(err)
	noRoute := code == http.StatusNotFound && answer.Message == ""
	return noRoute || code == http.StatusMethodNotAllowed || code == http.StatusNotImplemented
}

// Refused reports whether GitHub denied a request for want of a permission.
// It answers 404 for what the token may not see.
func Refused(err error) bool {
	if _, limited := rateLimitWait(err); limited || Unsupported(err) {
		return false
	}
	code := status(err)
	return code == http.StatusUnauthorized || code == http.StatusForbidden || code == http.StatusNotFound
}

// status returns the HTTP status behind an error, or 0.
func status(err error) int {
	code, _ := answerOf(err)
	return code
}

func answerOf(err error) (code int, header http.Header) {
	if plain, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return plain.Response.StatusCode, plain.Response.Header
	}
	if primary, ok := errors.AsType[*gh.RateLimitError](err); ok {
		return primary.Response.StatusCode, primary.Response.Header
	}
	if secondary, ok := errors.AsType[*gh.AbuseRateLimitError](err); ok {
		return secondary.Response.StatusCode, secondary.Response.Header
	}
	return 0, nil
}

// find pages through a list and returns the first item that matches, or nil.
func find[T any](list func(gh.ListOptions) ([]*T, *gh.Response, error), matches func(*T) bool) (*T, error) {
	page := gh.ListOptions{PerPage: pageSize}
	for range maxPages {
		items, response, err := list(page)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if matches(item) {
				return item, nil
			}
		}
		if page.Page = response.NextPage; page.Page == 0 {
			break
		}
	}
	return nil, nil
}
