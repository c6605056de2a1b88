package probe

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/probe/http1"
	"github.com/tokenlag/tokenlag/internal/suite"
)

const (
	// widestLane is what Go takes a new HTTP/2 connection to allow until the server has said.
	widestLane = 100
	// settingsWait is the least time that a server is given to state its limit.
	settingsWait = 300 * time.Millisecond
)

// lanes share many streams out over connections. A lane is one connection, and takes no more requests
// than the server allows on it. Over HTTP/1.1 that is one, on an http1.Line.
//
// Over HTTP/2 the transport, left to itself, has every request that finds the connections full dial one,
// throws most of those away, and dials again for the requests that lose the race for the rest: a burst
// of 300 took 3,700 handshakes, all on the requests' clocks.
type lanes struct {
	measure sync.Once
	mutex   sync.Mutex
	// width is 0 until the server has answered on a connection that it keeps.
	width     int
	overHTTP2 bool
	dialed    string
	all       []*lane
}

type lane struct {
	transport laneTransport
	open      int
}

func (l *lane) mustDial() bool {
	line, isLine := l.transport.(*http1.Line)
	return isLine && !line.Connected()
}

type laneTransport interface {
	http.RoundTripper
	CloseIdleConnections()
}

// transportFor returns the transport for the exchange's request, and what to call when its response is closed.
func (x *exchange) transportFor(request *http.Request) (transport http.RoundTripper, leave func()) {
	var chosen *lane
	if x.lanes != nil && !request.Close {
		chosen = x.lanes.enter(x.transport)
	}
	if chosen == nil {
		return x.transport, func() {}
	}
	if line, isLine := chosen.transport.(*http1.Line); isLine {
		line.Ready()
	}
	return chosen.transport, func() { x.lanes.leave(chosen) }
}

// enter returns nil while there are no lanes.
func (l *lanes) enter(usual *http.Transport) *lane {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.width == 0 {
		return nil
	}
	hasRoom := func(each *lane) bool { return each.open < l.width }
	place := slices.IndexFunc(l.all, func(each *lane) bool { return hasRoom(each) && !each.mustDial() })
	if place < 0 {
		place = slices.IndexFunc(l.all, hasRoom)
	}
	if place < 0 {
		place, l.all = len(l.all), append(l.all, l.newLane(usual))
	}
	l.all[place].open++
	return l.all[place]
}

func (l *lanes) leave(chosen *lane) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	chosen.open--
}

func (l *lanes) newLane(usual *http.Transport) *lane {
	if !l.overHTTP2 {
		return &lane{transport: http1.NewLine(usual, l.dialed)}
	}
	// It refuses HTTP/1.1, on which its requests would wait for each other.
	transport := usual.Clone()
	transport.MaxConnsPerHost, transport.Protocols = 1, new(http.Protocols)
	transport.Protocols.SetHTTP2(true)
	return &lane{transport: transport}
}

// openLanes follows the first answer on a kept connection, which is a cold run's.
func (x *exchange) openLanes(ctx context.Context) {
	l, address := x.lanes, x.sent.url
	if l == nil || x.transport.DisableKeepAlives {
		return
	}
	l.measure.Do(func() {
		width := 0
		switch {
		case x.overHTTP2:
			width = x.streamLimit(ctx, address)
		case x.dialed == hostPort(address): // A Line knows no proxy, and no host name outside ASCII.
			width = 1
		}
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.width, l.overHTTP2, l.dialed = width, x.overHTTP2, x.dialed
		// The first lane is the connection that is open already.
		l.all = []*lane{{transport: x.transport}}
	})
}

func hostPort(address *url.URL) string {
	return net.JoinHostPort(address.Hostname(), suite.Port(address))
}

// streamLimit opens a connection only to hear the server's settings. It is 0 if that fails.
func (c *Client) streamLimit(ctx context.Context, address *url.URL) int {
	began := time.Now()
	connection, err := c.transport.NewClientConn(ctx, address.Scheme, hostPort(address))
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
