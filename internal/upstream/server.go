package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
)

// A Server is the endpoint. It answers POST on any path that ends in /chat/completions,
// and GET on the routes of control requests.
type Server struct {
	current  atomic.Pointer[setup]
	requests atomic.Uint64
}

// A setup is a Config with its slots. A request keeps the one that it arrived under.
type setup struct {
	Config
	// slots is nil without a limit. Senders blocked on a channel are served in order.
	slots chan struct{}
}

// New returns a Server that follows config.
func New(config Config) *Server {
	server := &Server{}
	server.Set(config)
	return server
}

// Set changes the script for the requests that arrive from now on.
func (s *Server) Set(config Config) {
	next := &setup{Config: config}
	if config.Slots > 0 {
		next.slots = make(chan struct{}, config.Slots)
	}
	s.current.Store(next)
}

// Requests counts the requests received, refused ones included and control requests not.
func (s *Server) Requests() int { return int(s.requests.Load()) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setup := s.current.Load()
	if pause.For(r.Context(), setup.PathDelay) != nil {
		return
	}
	if isControl(r) {
		setup.listModels(w, r)
		return
	}
	arrived := time.Now()
	serial := s.requests.Add(1)
	request, accepted := setup.accept(w, r)
	if !accepted {
		return
	}
	script := setup.draw(serial, request)
	if script.fails {
		refuse(w, cmp.Or(setup.FailStatus, http.StatusInternalServerError), "this failure is scripted")
		return
	}
	model := cmp.Or(setup.Model, request.Model, "simulated")
	out := stream{w: w, arrived: arrived, script: script, events: newEvents(serial, model, request, script)}
	setup.answer(r, &out)
}

// accept reads a request, or refuses it as a real endpoint would.
func (s *setup) accept(w http.ResponseWriter, r *http.Request) (request chatRequest, accepted bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	switch {
	case r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/chat/completions"):
		refuse(w, http.StatusNotFound, "this simulated endpoint serves only POST /v1/chat/completions and GET /v1/models")
	case s.lacksKey(r):
		refuse(w, http.StatusUnauthorized, wrongKey)
	case err != nil || json.Unmarshal(body, &request) != nil:
		refuse(w, http.StatusBadRequest, "the body is not a chat completions request")
	case !request.Stream:
		refuse(w, http.StatusBadRequest, `this simulated endpoint only streams: send "stream": true`)
	default:
		accepted = true
	}
	return request, accepted
}

const wrongKey = "the API key is missing or wrong"

func (s *setup) lacksKey(r *http.Request) bool {
	return s.Key != "" && r.Header.Get("Authorization") != "Bearer "+s.Key
}

func (s *setup) answer(r *http.Request, out *stream) {
	ctx := r.Context()
	if !s.ServerTiming {
		out.begin()
	}
	queue, admitted := s.takeSlot(ctx, out.arrived)
	if !admitted {
		return
	}
	if s.ServerTiming {
		out.w.Header().Set("Server-Timing", fmt.Sprintf("queue;dur=%.3f, prefill;dur=%.3f",
			queue.Seconds()*1000, out.script.ttft.Seconds()*1000))
		out.begin()
	}
	writes, whole := out.writeContent(ctx, out.arrived.Add(queue))
	s.freeSlot()
	if !whole {
		return
	}
	out.send(out.events.finish)
	if pause.For(ctx, s.UsageDelay) != nil {
		return
	}
	if s.OnAnswer != nil {
		s.OnAnswer(Answer{Header: r.Header, Queue: queue, Writes: writes})
	}
	out.send(append(out.events.usage, endMarker...))
}

func (s *setup) takeSlot(ctx context.Context, arrived time.Time) (queue time.Duration, admitted bool) {
	if s.slots == nil {
		return 0, true
	}
	select {
	case s.slots <- struct{}{}:
		return time.Since(arrived), true
	case <-ctx.Done():
		return 0, false
	}
}

func (s *setup) freeSlot() {
	if s.slots != nil {
		<-s.slots
	}
}

// A stream is one response being written.
type stream struct {
	w       http.ResponseWriter
	arrived time.Time
	script  script
	events  events
}

func (s *stream) begin() {
	s.w.Header().Set("Content-Type", "text/event-stream")
	s.w.Header().Set("Cache-Control", "no-cache")
	s.send(s.events.role)
}

func (s *stream) writeContent(ctx context.Context, start time.Time) (writes []time.Duration, whole bool) {
	event := s.events.first
	for chunk := range s.script.chunks {
		if pause.Until(ctx, start.Add(s.script.due(chunk))) != nil {
			return nil, false
		}
		writes = append(writes, time.Since(s.arrived))
		s.send(event)
		event = s.events.content
	}
	return writes, true
}

// send ignores errors: a client that has gone ends the request's context.
func (s *stream) send(event []byte) {
	_, _ = s.w.Write(event)
	if flusher, ok := s.w.(http.Flusher); ok {
		flusher.Flush()
	}
}
