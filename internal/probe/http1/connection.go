package http1

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

type connection struct {
	socket net.Conn
	// limited bounds a response's headers, and is lifted for its body.
	limited io.LimitedReader
	reader  *bufio.Reader
	// stillOpen gets the outcome of each watch.
	stillOpen chan bool
	// sentWhole is set once all of the latest request is written.
	sentWhole atomic.Bool
}

func connect(ctx context.Context, settings *http.Transport, hostPort string, address *url.URL) (*connection, error) {
	socket, err := settings.DialContext(ctx, "tcp", hostPort)
	if err == nil && address.Scheme == "https" {
		socket, err = secure(ctx, settings, socket, address.Hostname())
	}
	if err != nil {
		return nil, err
	}
	c := &connection{socket: socket, limited: io.LimitedReader{R: socket}, stillOpen: make(chan bool, 1)}
	c.reader = bufio.NewReaderSize(&c.limited, settings.ReadBufferSize)
	return c, nil
}

func secure(ctx context.Context, settings *http.Transport, plain net.Conn, host string) (net.Conn, error) {
	config := cmp.Or(settings.TLSClientConfig.Clone(), new(tls.Config))
	config.ServerName, config.NextProtos = host, []string{"http/1.1"}
	socket, trace := tls.Client(plain, config), httptrace.ContextClientTrace(ctx)
	ctx, cancel := context.WithTimeout(ctx, settings.TLSHandshakeTimeout)
	defer cancel()
	trace.TLSHandshakeStart()
	err := socket.HandshakeContext(ctx)
	trace.TLSHandshakeDone(socket.ConnectionState(), err)
	if err != nil {
		_ = plain.Close()
		return nil, fmt.Errorf("the TLS handshake failed: %w", err)
	}
	return socket, nil
}

// writers are shared, because a stream writes only at its start.
var writers = sync.Pool{New: func() any { return bufio.NewWriter(nil) }}

// surelyBuffered is a body that a socket takes whether or not the server reads.
const surelyBuffered = 8 << 10

// send writes a larger body while the caller reads, because a server may refuse a request and read no more of it.
// Its answer, or the lack of one, says more than the write's error.
func (c *connection) send(request *http.Request) {
	c.sentWhole.Store(false)
	if request.ContentLength > surelyBuffered {
		go c.write(request)
	} else {
		c.write(request)
	}
}

func (c *connection) write(request *http.Request) {
	writer := writers.Get().(*bufio.Writer)
	defer writers.Put(writer)
	writer.Reset(c.socket)
	c.sentWhole.Store(request.Write(writer) == nil && writer.Flush() == nil)
}

// readHead passes over interim responses, such as 103 Early Hints. They count towards maxBytes.
func (c *connection) readHead(request *http.Request, maxBytes int64, gotFirstByte func()) (*http.Response, error) {
	c.limited.N = maxBytes
	if _, err := c.reader.Peek(1); err != nil {
		return nil, err
	}
	gotFirstByte()
	for {
		switch response, err := http.ReadResponse(c.reader, request); {
		case err != nil && c.limited.N <= 0:
			return nil, fmt.Errorf("the response's headers are longer than %d bytes", maxBytes)
		case err != nil:
			return nil, err
		case response.StatusCode >= http.StatusOK:
			c.limited.N = math.MaxInt64
			return response, nil
		}
	}
}

// watch drops a kept connection if the server hangs up or speaks unasked before endWatch.
func (c *connection) watch(lost func()) {
	_, err := c.reader.Peek(1)
	open := errors.Is(err, os.ErrDeadlineExceeded)
	if !open {
		lost()
		c.drop()
	}
	c.stillOpen <- open
}

// endWatch reports whether the connection can take another request. Only a closed one refuses a deadline.
func (c *connection) endWatch() bool {
	longAgo := time.Unix(1, 0)
	return c.socket.SetReadDeadline(longAgo) == nil && <-c.stillOpen && c.socket.SetReadDeadline(time.Time{}) == nil
}

func (c *connection) drop() { _ = c.socket.Close() }
