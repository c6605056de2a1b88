package probe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// shortestLogin tells a login that has expired from an app that refuses the logins it has just given.
const shortestLogin = time.Minute

// A session is how an endpoint's users get in: its set-up, and the login that they share.
type session struct {
	// steps have their variables filled in.
	steps []suite.Setup
	// headers are those of the endpoint that hold a placeholder.
	headers http.Header
	// transport leaves the timed requests' connections as they are.
	transport *http.Transport

	// turn is held while the login is read or made.
	turn chan struct{}
	// login is nil until the set-up with once has been sent, and again when the endpoint no longer takes it.
	login *user

	// mutex guards secrets, which are those of the logins.
	mutex   sync.Mutex
	secrets []string
}

// setSession follows setCredentials.
func (c *Client) setSession(endpoint suite.Endpoint, getenv func(string) string) error {
	if !endpoint.HasSession() {
		return nil
	}
	s := &session{headers: http.Header{}, transport: c.transport.Clone(), turn: make(chan struct{}, 1)}
	s.transport.DisableKeepAlives, s.transport.DisableCompression = true, false
	for name, values := range c.header {
		if suite.Placeholder.MatchString(endpointHeader(endpoint, name)) {
			s.headers[name] = values
			delete(c.header, name)
		}
	}
	for i, step := range endpoint.Setup {
		step, missing := c.withVariables(step, getenv)
		if missing != "" {
			message := fmt.Sprintf("set-up request %d of %s needs the environment variable %s, which is not set or is empty",
				i+1, c.section, missing)
			return &MissingSecretError{Variable: missing, message: message}
		}
		s.steps = append(s.steps, step)
	}
	c.session = s
	return nil
}

// endpointHeader returns a header as the suite writes it.
func endpointHeader(endpoint suite.Endpoint, canonical string) string {
	for name, value := range endpoint.Headers {
		if strings.EqualFold(name, canonical) {
			return value
		}
	}
	return ""
}

// withVariables expands all the texts of a step.
func (c *Client) withVariables(step suite.Setup, getenv func(string) string) (_ suite.Setup, missing string) {
	fill := func(text string, escape func(string) string) string {
		filled, unset := c.expand(text, getenv, escape)
		missing = cmp.Or(unset, missing)
		return filled
	}
	step.URL, step.Body = fill(step.URL, inURL), fill(step.Body, bodyEscape(step))
	step.Headers = maps.Clone(step.Headers)
	for name, value := range step.Headers {
		step.Headers[name] = fill(value, wire.AsItIs)
	}
	return step, missing
}

func bodyEscape(step suite.Setup) func(string) string {
	if step.HasJSON() {
		return wire.InJSON
	}
	return url.QueryEscape
}

// begin starts a user's run anew, and sends its set-up.
func (c *Client) begin(ctx context.Context, u *user, work suite.Work) *setupFailure {
	c.startAnew(u, work)
	if c.session == nil {
		return nil
	}
	if failure := c.join(ctx, u); failure != nil {
		return failure
	}
	return c.sendSetup(ctx, u, false)
}

// prepare readies a user for a request: with a new start before a first turn, and with a new login where theirs has expired.
func (c *Client) prepare(ctx context.Context, u *user, work suite.Work) *setupFailure {
	if work.Turn > 1 && u.Values != nil {
		return c.join(ctx, u)
	}
	failure := c.begin(ctx, u, work)
	if failure != nil && failure.cause == causeKey && c.session.logOut(u) {
		return c.begin(ctx, u, work)
	}
	return failure
}

// join gives the user the login, unless they have one that the endpoint still takes.
func (c *Client) join(ctx context.Context, u *user) *setupFailure {
	if c.session == nil || u.shared != nil {
		return nil
	}
	login, failure := c.logIn(ctx)
	if failure == nil {
		u.inherit(login)
	}
	return failure
}

// logIn sends the set-up that has once, unless that has been done.
func (c *Client) logIn(ctx context.Context) (*user, *setupFailure) {
	s := c.session
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.login != nil {
		return s.login, nil
	}
	login := new(user)
	c.startAnew(login, suite.Work{})
	if failure := c.sendSetup(ctx, login, true); failure != nil {
		return nil, failure
	}
	if slices.ContainsFunc(s.steps, func(step suite.Setup) bool { return step.Once }) {
		login.loggedIn = time.Now()
	}
	s.login = login
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, secret := range login.secrets {
		s.secrets = append(s.secrets, secret)
		if c.watchKey != nil && len(secret) >= suite.LongSecret {
			c.watchKey(secret)
		}
	}
	return login, nil
}

// logOut drops the login that a user was refused with, so that the next request makes another.
// It reports whether that login had expired, which is no failure of the endpoint.
func (s *session) logOut(refused *user) (expired bool) {
	if s == nil {
		return false
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.login != nil && s.login.jar == refused.shared {
		s.login = nil
	}
	refused.shared = nil
	return !refused.loggedIn.IsZero() && time.Since(refused.loggedIn) >= shortestLogin
}

func (s *session) loginSecrets() []string {
	if s == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.secrets)
}

// userHeaders are those that each user fills in.
func (s *session) userHeaders() http.Header {
	if s == nil {
		return nil
	}
	return s.headers
}

func (s *session) hasSetup() bool { return s != nil && len(s.steps) > 0 }
