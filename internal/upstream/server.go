package upstream

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
)

// A Server is the scripted model. It answers POST on the routes in its table, and GET on the routes of control requests.
type Server struct {
	current  atomic.Pointer[setup]
	requests atomic.Uint64
	prefixes prefixes
	tools    heldTools
	// record is nil unless the server stands behind an app.
	record *record
	// newAlarm times one answer.
	newAlarm func(context.Context) (wait alarm, release func())
}

// A setup is a Config with its slots. A request keeps the one that it arrived under.
type setup struct {
	Config
	// slots is nil without a limit. Senders blocked on a channel are served in order.
	slots chan struct{}
}

// New returns a Server that follows config.
func New(config Config) *Server {
	server := &Server{newAlarm: plainAlarm}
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
	route := routeOf(r)
	p := &playback{setup: setup, w: w, r: r, entry: s.record.begin(r, route), arrived: time.Now()}
	defer func() { p.entry.end(time.Now()) }()
	if status, message := s.prepare(p, route); status != http.StatusOK {
		p.entry.note(func(call *Call) { call.Status, call.Lacking = status, route == nil })
		refuse(w, status, message)
		return
	}
	wait, release := s.newAlarm(r.Context())
	defer release()
	p.waitUntil = wait
	p.play()
}

// prepare reads a request and works out its answer, or refuses it as a real endpoint would.
func (s *Server) prepare(p *playback, route *route) (status int, refusal string) {
	serial := s.requests.Add(1)
	body, err := readBody(p.w, p.r)
	switch {
	case route == nil:
		return http.StatusNotFound, lackingRoute(p.r)
	case p.lacksKey(p.r):
		return http.StatusUnauthorized, wrongKey
	case err != nil:
		return statusOf(err), err.Error()
	}
	asked, err := route.parse(body, p.r)
	if err != nil {
		return http.StatusBadRequest, err.Error()
	}
	s.tools.complete(&asked)
	var seen sharing
	if p.Cache {
		seen = s.prefixes.see(route, asked)
	}
	p.entry.notePrompt(asked, seen)
	reply, err := p.compose(serial, asked)
	if err != nil {
		return http.StatusBadRequest, err.Error()
	}
	reply.caches, reply.cacheRead, reply.cacheWritten = p.Cache, seen.cacheRead, seen.cacheWritten
	p.script = p.draw(reply)
	if p.script.fails {
		return cmp.Or(p.FailStatus, http.StatusInternalServerError), "this failure is scripted"
	}
	reply.logprobs = p.script.logprobs
	p.response = route.write(reply)
	p.entry.note(func(call *Call) {
		call.Status, call.CalledTool, call.OutputTokens = http.StatusOK, shortened(reply.tool), reply.output
	})
	return http.StatusOK, ""
}

const wrongKey = "the API key is missing or wrong"

func (s *setup) lacksKey(r *http.Request) bool {
	if s.Key == "" || r.Header.Get("Authorization") == "Bearer "+s.Key {
		return false
	}
	return !slices.Contains([]string{r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key")}, s.Key)
}
