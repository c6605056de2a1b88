package main

import (
	"bytes"
	"fmt"
	"net"
	"net/url"
	"time"
)

var bodyEnd = []byte("\r\n0\r\n\r\n")

// bareHTTP1 gives each open request a connection, and keeps it for a later one.
type bareHTTP1 struct {
	url  *url.URL
	dial func() (net.Conn, error)
	idle chan net.Conn
}

func (r *bareHTTP1) send(traceID string) (got stamps, err error) {
	request := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nTraceparent: %s\r\nContent-Length: %d\r\n\r\n%s",
		r.url.Path, r.url.Host, traceparent(traceID), len(bareBody), bareBody)
	buffer := make([]byte, 4096)
	start := time.Now()
	conn, err := r.connection()
	if err != nil {
		return got, err
	}
	if _, err := conn.Write(request); err != nil {
		return got, err
	}
	for kept := 0; !bytes.HasSuffix(buffer[:kept], bodyEnd); {
		// What is kept of the last read is too short to hold a whole mark, and so count it twice.
		kept = copy(buffer, buffer[max(0, kept-len(contentMark)+1):kept])
		n, err := conn.Read(buffer[kept:])
		at := time.Since(start)
		if err != nil {
			return got, err
		}
		kept += n
		got.note(buffer[:kept], at)
	}
	r.idle <- conn
	return got, nil
}

func (r *bareHTTP1) connection() (net.Conn, error) {
	select {
	case conn := <-r.idle:
		return conn, nil
	default:
		return r.dial()
	}
}
