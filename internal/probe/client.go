// Package probe sends the requests of a suite and stamps what comes back.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// minDefaultIdle leaves a reasoning model time to think in silence.
const minDefaultIdle = 60 * time.Second

const userAgent = "tokenlag"

// A Client probes one endpoint. It is safe for concurrent use.
type Client struct {
	api           *wire.API
	transport     *http.Transport
	header        http.Header
	signer        *awsSigner
	key           string
	secrets       []string
	renewable     *renewableKey
	session       *session
	watchKey      func(string)
	mask          func(string) string
	endpointName  string
	server        string
	local         bool
	shownURL      string
	timeout, idle time.Duration
	prefixes      *prefixSource
	keepAlive     keepAlive
	drops         drops
	digest        digestCache
	origin        origin
	// section is the endpoint's header in the suite, and keySource where its key comes from.
	section, keySource string
	// upstream is nil unless tokenlag stands behind the server as its model.
	upstream *upstream.Model
	// lanes is nil except under load.
	lanes       *lanes
	pacer       *pacer
	control     control
	compression bool

	mutex sync.Mutex
	route route
}

// A route is the part of a request that the client adapts when a server objects.
type route struct {
	url *url.URL
	// responsesURL is set by a redirect of the requests that were moved to Responses.
	responsesURL *url.URL
	dialect      wire.Dialect
	redirects    int
}

func (r route) urlFor(work suite.Work) *url.URL {
	if r.dialect.OnResponses(work) {
		return cmp.Or(r.responsesURL, r.dialect.API(work).URL)
	}
	return r.url
}

func (r route) redirected(work suite.Work, target *url.URL) route {
	if r.dialect.OnResponses(work) {
		r.responsesURL = target
	} else {
		r.url = target
	}
	r.redirects++
	return r
}

// An Option adjusts a new client.
type Option func(*Client)

// WithDialer makes the client open its connections with dial.
func WithDialer(dial func(ctx context.Context, network, address string) (net.Conn, error)) Option {
	return func(c *Client) { c.transport.DialContext = dial }
}

// NewClient checks the endpoint and sends nothing. The key may be empty. Through
// getenv it reads the variables that headers name, and those of AWS for Bedrock.
func NewClient(endpoint suite.Endpoint, key string, getenv func(string) string, options ...Option) (*Client, error) {
	return clientFrom(originOf(endpoint, suite.Probe{}, setting.Terminal), endpoint, key, getenv, options)
}

func clientFrom(from origin, endpoint suite.Endpoint, key string, getenv func(string) string, options []Option) (*Client, error) {
	endpoint.Timeout = cmp.Or(endpoint.Timeout, suite.DefaultTimeout)
	endpoint.Protocol = strings.ToLower(strings.TrimSpace(endpoint.Protocol))
	if err := endpoint.Check(); err != nil {
		return nil, err
	}
	api, err := wire.New(endpoint)
	switch {
	case errors.Is(err, wire.ErrNoModel):
		return nil, fmt.Errorf("%w: set %s", err, from.place.Spell(from.model))
	case errors.Is(err, wire.ErrNoURL):
		return nil, fmt.Errorf("%w: set %s", err, from.place.Spell(from.url))
	case errors.Is(err, wire.ErrScheme), errors.Is(err, wire.ErrBadURL):
		return nil, fmt.Errorf("%w: mend %s", err, from.place.Spell(from.url))
	case err != nil:
		return nil, err
	}
	transport, err := newTransport(endpoint)
	if err != nil {
		return nil, err
	}
	client := &Client{
		api:          api,
		transport:    transport,
		endpointName: endpoint.Name,
		server:       endpoint.Server(),
		local:        endpoint.IsLocal(),
		origin:       from,
		section:      endpoint.Section(),
		keySource:    from.place.Spell(from.key),
		timeout:      endpoint.Timeout,
		idle:         cmp.Or(endpoint.IdleTimeout, max(minDefaultIdle, endpoint.Timeout/2)),
		prefixes:     newPrefixSource(),
		control:      control{url: api.ControlURL(endpoint)},
		compression:  endpoint.Compression,
		pacer:        &pacer{spacing: spacing(endpoint.RequestsPerMinute)},
		route:        route{url: api.URL, dialect: api.Dialect(endpoint)},
	}
	for _, option := range options {
		option(client)
	}
	if err := client.setCredentials(endpoint, strings.TrimSpace(key), getenv); err != nil {
		return nil, err
	}
	if err := client.setSession(endpoint, getenv); err != nil {
		return nil, err
	}
	client.secrets = slices.DeleteFunc(client.secrets, func(secret string) bool { return secret == "" })
	client.shownURL = withPlaceholders(safe.URL(api.URL, client.secrets...))
	return client, nil
}

// URL returns the full URL of the endpoint, without its query or any secret.
func (c *Client) URL() string { return c.shownURL }

// Close closes the kept connections.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
	c.lanes.close()
}

// Check refuses a probe that the protocol cannot send as it is written.
func (c *Client) Check(probe suite.Probe) error {
	for prompt := range probe.Prompts() {
		if err := c.api.Check(probe.ForRun(prompt + 1).Work()); err != nil {
			return fmt.Errorf("probe %q: %w", probe.Name, err)
		}
	}
	return nil
}

func (c *Client) currentRoute() route {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.route
}

// reroute changes the route, unless another request has done so since this one was sent.
func (c *Client) reroute(from, to route) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.route == from {
		c.route = to
	}
}
