package probe

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
)

const (
	// widestLane is what Go takes a new connection to allow until the server has said.
	widestLane = 100
	// settingsWait is the least time that a server is given to state its limit.
	settingsWait = 300 * time.Millisecond
)

// lanes share many streams out over HTTP/2 connections. Left to itself, the transport has every request
// that finds the connections full dial one, throws most of those away, and dials again for the requests
// that lose the race for the rest: a burst of 300 took 3,700 handshakes, all on the requests' clocks.
// A lane is a transport of one connection, and takes no more requests than the server allows on it.
type lanes struct {
	measure sync.Once
	mutex   sync.Mutex
	// width is 0 until the server has answered over HTTP/2.
	width int
	all   []*lane
}

type lane struct {
	transport *http.Transport
	open      int
}

// transportFor returns the transport for one request, and what to call when its response is closed.
func (c *Client) transportFor(request *http.Request) (transport *http.Transport, leave func()) {
	l := c.lanes
	if l == nil || request.Close {
		return c.transport, func() {}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.width == 0 {
		return c.transport, func() {}
	}
	place := slices.IndexFunc(l.all, func(each *lane) bool { return each.open < l.width })
	if place < 0 {
		place, l.all = len(l.all), append(l.all, newLane(c.transport))
	}
	chosen := l.all[place]
	chosen.open++
	return chosen.transport, func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		chosen.open--
	}
}

// newLane refuses HTTP/1.1, on which its requests would wait for each other.
func newLane(usual *http.Transport) *lane {
	transport := usual.Clone()
	transport.MaxConnsPerHost, transport.Protocols = 1, new(http.Protocols)
	transport.Protocols.SetHTTP2(true)
	return &lane{transport: transport}
}

// openLanes follows the first answer over HTTP/2, which is a cold run's.
func (c *Client) openLanes(ctx context.Context, address *url.URL) {
	if c.lanes == nil || c.transport.DisableKeepAlives {
		return
	}
	c.lanes.measure.Do(func() {
		width := c.streamLimit(ctx, address)
		c.lanes.mutex.Lock()
		defer c.lanes.mutex.Unlock()
		// The first lane is the connection that is open already.
		c.lanes.width, c.lanes.all = width, []*lane{{transport: c.transport}}
	})
}

// streamLimit opens a connection only to hear the server's settings. It is 0 if that fails.
func (c *Client) streamLimit(ctx context.Context, address *url.URL) int {
	began := time.Now()
	connection, err := c.transport.NewClientConn(ctx, address.Scheme, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443")))
	if err != nil {
		return 0
	}
	defer connection.Close()
	// The settings take one trip, and the handshake took at least two.
	if pause.For(ctx, max(settingsWait, time.Since(began))) != nil {
		return 0
	}
	return min(connection.Available(), widestLane)
}

func (l *lanes) close() {
	if l == nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, each := range l.all {
		each.transport.CloseIdleConnections()
	}
}
