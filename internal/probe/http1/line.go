// Package http1 makes HTTP/1.1 requests on the caller's goroutine.
//
// An http.Transport keeps two more goroutines for each connection, and hands every request through both.
// At a thousand streams their stacks lengthen each garbage collection, and the hand-overs are on the
// request's clock. Here net/http still writes and parses the messages.
package http1

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
)

// A Line is one connection to one server, opened when a request needs it. It takes one request at a
// time: Ready, RoundTrip, and Close on the response's body. Its other methods may be called beside those.
type Line struct {
	settings *http.Transport
	hostPort string
	kept     atomic.Pointer[connection]
	// ready is the kept connection, once Ready has found it still open.
	ready *connection
}

// NewLine follows a transport's dialer, TLS settings, read buffer and limit on headers. It uses no proxy.
func NewLine(settings *http.Transport, hostPort string) *Line {
	return &Line{settings: settings, hostPort: hostPort}
}

// Connected reports whether the line keeps a connection, which spares its next request the handshake.
func (l *Line) Connected() bool { return l.kept.Load() != nil }

// Ready takes up the kept connection. That waits for a goroutine, so it comes before the request's clock starts.
func (l *Line) Ready() {
	if kept := l.kept.Swap(nil); kept != nil && kept.endWatch() {
		l.ready = kept
	}
}

// CloseIdleConnections closes the connection unless a request has it.
func (l *Line) CloseIdleConnections() {
	if kept := l.kept.Swap(nil); kept != nil {
		kept.drop()
	}
}

// RoundTrip sends a request once and reads the head of its response. The request must carry an
// httptrace.ClientTrace with the hooks for the TLS handshake, GotConn and GotFirstResponseByte.
func (l *Line) RoundTrip(request *http.Request) (response *http.Response, err error) {
	ctx := request.Context()
	trace := httptrace.ContextClientTrace(ctx)
	c, reused := l.ready, l.ready != nil
	l.ready = nil
	if !reused {
		if c, err = connect(ctx, l.settings, l.hostPort, request.URL); err != nil {
			return nil, err
		}
	}
	trace.GotConn(httptrace.GotConnInfo{Conn: c.socket, Reused: reused})
	spare := context.AfterFunc(ctx, c.drop)
	c.send(request)
	if response, err = c.readHead(request, l.settings.MaxResponseHeaderBytes, trace.GotFirstResponseByte); err != nil {
		spare()
		c.drop()
		return nil, err
	}
	keepable := !response.Close
	response.Body = &body{content: response.Body, release: func(ended bool) {
		if spare() && ended && keepable && c.sentWhole.Load() {
			l.kept.Store(c)
			go c.watch(func() { l.kept.CompareAndSwap(c, nil) })
		} else {
			c.drop()
		}
	}}
	return response, nil
}

// A body gives its connection up when it is closed. The Close of net/http would first read a stream to its end.
type body struct {
	content io.Reader
	ended   bool
	closing sync.Once
	release func(ended bool)
}

func (b *body) Read(buffer []byte) (int, error) {
	n, err := b.content.Read(buffer)
	b.ended = err == io.EOF
	return n, err
}

func (b *body) Close() error {
	b.closing.Do(func() { b.release(b.ended) })
	return nil
}
