package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"sync"
	"time"
)

const bareBody = `{"model":"bench","stream":true,"max_tokens":128,"messages":[{"role":"user","content":"hi"}]}`

var (
	contentMark = []byte(`"content":"tok`)
	bodyEnd     = []byte("\r\n0\r\n\r\n")
)

// A bareReader is the floor: it writes a ready-made request to a socket, reads the
// clock after each read and looks for two byte strings. It parses no HTTP, SSE or JSON.
type bareReader struct {
	url  *url.URL
	idle chan net.Conn
}

// runBare sends requests one after another, or at a constant rate, and writes their timings at the end.
func runBare(args []string) error {
	flags := flag.NewFlagSet("bare", flag.ContinueOnError)
	base, out := flags.String("url", "", ""), flags.String("out", "", "")
	count, rate := flags.Int("count", 0, ""), flags.Float64("rate", 0, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	address, err := url.Parse(*base + "/chat/completions")
	if err != nil {
		return err
	}
	reader := bareReader{url: address, idle: make(chan net.Conn, *count+1)}
	timings, errs := make([]timing, *count+1), make([]error, *count+1)
	// Like tokenlag, it sends one cold request first.
	timings[0], errs[0] = reader.send(0)
	timings[0].Cold = true
	var open sync.WaitGroup
	start := time.Now()
	for run := 1; run <= *count; run++ {
		send := func() { timings[run], errs[run] = reader.send(run) }
		if *rate == 0 {
			send()
			continue
		}
		time.Sleep(time.Until(start.Add(time.Duration(float64(run-1) / *rate * float64(time.Second)))))
		open.Go(send)
	}
	open.Wait()
	var lines bytes.Buffer
	for _, timing := range timings {
		errs = append(errs, json.NewEncoder(&lines).Encode(timing))
	}
	return errors.Join(append(errs, os.WriteFile(*out, lines.Bytes(), 0o600))...)
}

func (r *bareReader) send(run int) (timing, error) {
	traceID := fmt.Sprintf("%032x", run+1)
	request := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nTraceparent: 00-%s-0000000000000001-01\r\nContent-Length: %d\r\n\r\n%s",
		r.url.Path, r.url.Host, traceID, len(bareBody), bareBody)
	buffer := make([]byte, 4096)
	start := time.Now()
	conn, err := r.connection()
	if err != nil {
		return timing{}, err
	}
	if _, err := conn.Write(request); err != nil {
		return timing{}, err
	}
	var first, last time.Duration
	chunks := 0
	for kept := 0; !bytes.HasSuffix(buffer[:kept], bodyEnd); {
		// What is kept of the last read is too short to hold a whole mark, and so count it twice.
		kept = copy(buffer, buffer[max(0, kept-len(contentMark)+1):kept])
		n, err := conn.Read(buffer[kept:])
		now := time.Since(start)
		if err != nil {
			return timing{}, err
		}
		kept += n
		if found := bytes.Count(buffer[:kept], contentMark); found > 0 {
			if chunks == 0 {
				first = now
			}
			last, chunks = now, chunks+found
		}
	}
	r.idle <- conn
	return newTiming(traceID, first, last, chunks), nil
}

func (r *bareReader) connection() (net.Conn, error) {
	select {
	case conn := <-r.idle:
		return conn, nil
	default:
		return net.Dial("tcp", r.url.Host)
	}
}
