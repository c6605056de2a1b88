package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"net/url"
	"sync"
	"time"
)

// The little of HTTP/2 that one known server needs.
const (
	preface         = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
	frameHeaderSize = 9
	maxFrameSize    = 16 << 10
	// window is the most that can be granted beside the first 64 kB. It holds over 100,000 of the benchmark's answers.
	window = 1<<31 - 1<<16

	frameData, frameHeaders, frameReset, frameSettings, frameGoAway, frameWindowUpdate = 0, 1, 3, 4, 7, 8
	flagEndStream, flagAck, flagEndHeaders                                             = 1, 1, 4
)

// bareHTTP2 fills each connection to the server's stream limit, and stamps frames in the
// goroutine that reads them, so no stream waits to be woken.
type bareHTTP2 struct {
	url  *url.URL
	dial func() (net.Conn, error)

	mutex       sync.Mutex
	connections []*http2Connection
}

type http2Connection struct {
	net.Conn
	mutex   sync.Mutex
	streams map[uint32]*http2Stream
	nextID  uint32
}

type http2Stream struct {
	stamps
	start time.Time
	ended chan error
}

func (r *bareHTTP2) send(traceID string) (stamps, error) {
	var headers []byte
	for _, field := range [][2]string{
		{":method", "POST"}, {":scheme", "https"}, {":authority", r.url.Host}, {":path", r.url.Path}, {"traceparent", traceparent(traceID)},
	} {
		// A literal field, with lengths below 127.
		headers = append(append(headers, 0, byte(len(field[0]))), field[0]...)
		headers = append(append(headers, byte(len(field[1]))), field[1]...)
	}
	stream := &http2Stream{start: time.Now(), ended: make(chan error, 1)}
	if err := r.open(stream, headers); err != nil {
		return stamps{}, err
	}
	err := <-stream.ended
	return stream.stamps, err
}

func (r *bareHTTP2) open(stream *http2Stream, headers []byte) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for i := 0; ; i++ {
		if i == len(r.connections) {
			if err := r.connect(); err != nil {
				return err
			}
		}
		if id, free := r.connections[i].take(stream); free {
			frames := appendFrame(nil, frameHeaders, flagEndHeaders, id, headers)
			_, err := r.connections[i].Write(appendFrame(frames, frameData, flagEndStream, id, []byte(bareBody)))
			return err
		}
	}
}

func (r *bareHTTP2) connect() error {
	conn, err := r.dial()
	if err != nil {
		return err
	}
	hello := appendFrame([]byte(preface), frameSettings, 0, 0, nil)
	if _, err := conn.Write(appendFrame(hello, frameWindowUpdate, 0, 0, binary.BigEndian.AppendUint32(nil, window))); err != nil {
		return err
	}
	connection := &http2Connection{Conn: conn, streams: map[uint32]*http2Stream{}, nextID: 1}
	r.connections = append(r.connections, connection)
	go func() { connection.fail(connection.read()) }()
	return nil
}

func (c *http2Connection) take(stream *http2Stream) (id uint32, free bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.streams) == streamLimit {
		return 0, false
	}
	id, c.nextID = c.nextID, c.nextID+2
	c.streams[id] = stream
	return id, true
}

func (c *http2Connection) read() error {
	frames := bufio.NewReaderSize(c, frameHeaderSize+maxFrameSize)
	for {
		header, err := frames.Peek(frameHeaderSize)
		if err != nil {
			return err
		}
		frame, err := frames.Peek(frameHeaderSize + int(binary.BigEndian.Uint32(header)>>8))
		if err != nil {
			return err
		}
		switch kind, flags := frame[3], frame[4]; {
		case kind == frameData:
			c.deliver(binary.BigEndian.Uint32(frame[5:]), frame[frameHeaderSize:], flags&flagEndStream != 0)
		case kind == frameSettings && flags&flagAck == 0:
			if _, err := c.Write(appendFrame(nil, frameSettings, flagAck, 0, nil)); err != nil {
				return err
			}
		case kind == frameReset, kind == frameGoAway:
			return fmt.Errorf("the server ended a stream with a frame of type %d", kind)
		}
		_, _ = frames.Discard(len(frame)) // It is buffered.
	}
}

func (c *http2Connection) deliver(id uint32, data []byte, last bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	stream := c.streams[id]
	stream.note(data, time.Since(stream.start))
	if last {
		delete(c.streams, id)
		stream.ended <- nil
	}
}

func (c *http2Connection) fail(err error) {
	_ = c.Close() // So that a later request fails too, and does not wait.
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, stream := range c.streams {
		stream.ended <- err
	}
}

func appendFrame(to []byte, kind, flags byte, stream uint32, payload []byte) []byte {
	to = append(binary.BigEndian.AppendUint32(to, uint32(len(payload))<<8|uint32(kind)), flags)
	return append(binary.BigEndian.AppendUint32(to, stream), payload...)
}
