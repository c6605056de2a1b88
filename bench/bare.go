package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/loadtest/fdtable"
)

const bareBody = `{"model":"bench","stream":true,"max_tokens":128,"messages":[{"role":"user","content":"hi"}]}`

var contentMark = []byte(`"content":"tok`)

// A bareReader is the floor of one transport. It writes a ready-made request, reads the clock
// after each read and looks for a byte string. It parses no headers, SSE or JSON.
type bareReader interface {
	send(traceID string) (stamps, error)
}

// stamps are when the first and the last chunk of an answer arrived.
type stamps struct {
	first, last time.Duration
	chunks      int
}

func (s *stamps) note(received []byte, at time.Duration) {
	if found := bytes.Count(received, contentMark); found > 0 {
		if s.chunks == 0 {
			s.first = at
		}
		s.last, s.chunks = at, s.chunks+found
	}
}

// runBare sends requests one after another, or at a constant rate, and writes their timings at the end.
func runBare(args []string) error {
	flags := flag.NewFlagSet("bare", flag.ContinueOnError)
	base, out, ca := flags.String("url", "", ""), flags.String("out", "", ""), flags.String("ca", "", "")
	count, rate, http2 := flags.Int("count", 0, ""), flags.Float64("rate", 0, ""), flags.Bool("http2", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	reader, err := newBareReader(*base, *ca, *http2, *count+1)
	if err != nil {
		return err
	}
	fdtable.Grow()
	timings, errs := make([]timing, *count+1), make([]error, *count+1)
	send := func(run int) {
		traceID := fmt.Sprintf("%032x", run+1)
		got, err := reader.send(traceID)
		timings[run], errs[run] = newTiming(traceID, got), err
	}
	// Like tokenlag, it sends one cold request first.
	send(0)
	timings[0].Cold = true
	var open sync.WaitGroup
	start := time.Now()
	for run := 1; run <= *count; run++ {
		if *rate == 0 {
			send(run)
			continue
		}
		time.Sleep(time.Until(start.Add(time.Duration(float64(run-1) / *rate * float64(time.Second)))))
		open.Go(func() { send(run) })
	}
	open.Wait()
	var lines bytes.Buffer
	for _, timing := range timings {
		errs = append(errs, json.NewEncoder(&lines).Encode(timing))
	}
	return errors.Join(append(errs, os.WriteFile(*out, lines.Bytes(), 0o600))...)
}

func newBareReader(base, caFile string, http2 bool, requests int) (bareReader, error) {
	address, err := url.Parse(base + "/chat/completions")
	if err != nil {
		return nil, err
	}
	dial := func() (net.Conn, error) { return net.Dial("tcp", address.Host) }
	if address.Scheme == "https" {
		certificate, err := os.ReadFile(caFile)
		if err != nil {
			return nil, err
		}
		config := &tls.Config{RootCAs: x509.NewCertPool()}
		config.RootCAs.AppendCertsFromPEM(certificate)
		if http2 {
			config.NextProtos = []string{"h2"}
		}
		dial = func() (net.Conn, error) { return tls.Dial("tcp", address.Host, config) }
	}
	if http2 {
		return &bareHTTP2{url: address, dial: dial}, nil
	}
	return &bareHTTP1{url: address, dial: dial, idle: make(chan net.Conn, requests)}, nil
}

func traceparent(traceID string) string { return "00-" + traceID + "-0000000000000001-01" }
