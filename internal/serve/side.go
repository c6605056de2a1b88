package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// A side is one version of the app. It keeps its port through all its starts.
type side struct {
	suite.Serve
	arm ledger.Arm
	// name is what a message calls it.
	name string
	// address is the scheme, host and port at which it answers.
	address *url.URL
	// reserved holds the port while the app does not.
	reserved net.Listener

	placeholders map[string]string
	env, secrets []string
	// masked are all the secrets that it may know. They are read at its first start, since a build may fetch some.
	masked []string
	// checkout is nil for a side that runs in the user's own folder.
	checkout *checkout
	built    bool
	say      func(line string)
	// model is nil without [upstream].
	model *upstream.Model
	// closers end its companions.
	closers []func()

	// running is nil between starts.
	running *process
}

// An Error is a build or a start that failed.
type Error struct {
	Arm ledger.Arm
	// What is a clause, such as "the head did not build: its command ended with exit status 1".
	What string
	// Output holds the last lines that the command wrote, without secrets.
	Output []string
}

func (e *Error) Error() string {
	if len(e.Output) == 0 {
		return e.What
	}
	return e.What + ". Its output ends with:\n    " + strings.Join(e.Output, "\n    ")
}

// reserve takes a free port, where it is "0", or the side's own again.
func (s *side) reserve(port string) (err error) {
	if s.reserved, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", port)); err == nil {
		s.placeholders[suite.PortPlaceholder] = strconv.Itoa(s.reserved.Addr().(*net.TCPAddr).Port)
	}
	return err
}

func (s *side) release() {
	if s.reserved != nil {
		s.reserved.Close()
		s.reserved = nil
	}
}

func (s *side) launch(line, step string) (*process, error) {
	var env []string
	for _, entry := range s.env {
		env = append(env, s.checkout.repoint(entry))
	}
	p, err := launch(s.checkout.repoint(suite.Fill(line, s.placeholders)), s.Folder, env)
	if err != nil {
		return nil, &Error{Arm: s.arm, What: fmt.Sprintf("%s did not %s: %v", s.name, step, err)}
	}
	return p, nil
}

// failed takes a process that has been stopped.
func (s *side) failed(p *process, step, why string) error {
	return &Error{Arm: s.arm, What: fmt.Sprintf("%s did not %s: %s", s.name, step, why), Output: p.output.lines(s.secretsToMask())}
}

// build runs once. It also ends whatever the command leaves behind, which would run while a side is measured.
func (s *side) build(ctx context.Context) error {
	if s.built || s.Build == "" {
		return nil
	}
	s.built = true
	s.say("Building " + s.name)
	p, err := s.launch(s.Build, "build")
	if err != nil {
		return err
	}
	var why string
	select {
	case <-p.exited:
		if !p.state.Success() {
			why = "its command ended with " + p.state.String()
		}
	case <-time.After(s.Timeout):
		why = fmt.Sprintf("its command still ran after %s, which is timeout in [serve]", s.Timeout)
	case <-ctx.Done():
	}
	p.stop()
	if why == "" {
		return context.Cause(ctx)
	}
	return s.failed(p, "build", why)
}

// start returns once the app is ready.
func (s *side) start(ctx context.Context) error {
	if s.masked == nil {
		s.masked = s.secretsToMask()
	}
	s.release()
	p, err := s.launch(s.Start, "start")
	if err != nil {
		return err
	}
	why := s.awaitReady(ctx, p)
	if why == "" {
		s.running = p
		return nil
	}
	p.stop()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch {
	case p.output.portTaken.Load():
		why += ". It found a port taken: the app must listen on PORT, and with any fixed port [serve] needs one_at_a_time = true"
	case s.checkout != nil && s.Build == "":
		why += `. It lacks what Git ignores, such as node_modules, and its own [serve] has no build, such as "npm ci"`
	}
	return s.failed(p, "start", why)
}

// awaitReady says why the app did not get ready, if it did not.
func (s *side) awaitReady(ctx context.Context, p *process) (why string) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	var last error
	nextReport := time.Now().Add(firstReport)
	// It asks ever less often, or the app's log of the questions would push its own words out of the output.
	for wait := poll; ctx.Err() == nil; wait = min(wait+wait/8, slowestPoll) {
		err := s.ask(ctx)
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if err == nil {
			wait = poll
		}
		switch ended := p.endsWithin(wait); {
		case ended && p.state.Success():
			return "its command ended, but must stay in the foreground for as long as the app runs"
		case ended:
			return "its command ended with " + p.state.String()
		case err == nil:
			return ""
		case s.listensOnlyOnIPv6(ctx):
			return "it listens on ::1 and not on 127.0.0.1: write localhost in the url, or have the app listen on 127.0.0.1"
		case time.Now().After(nextReport):
			s.say(fmt.Sprintf("  still waiting for %s: so far, %v", s.name, last))
			nextReport = time.Now().Add(time.Minute)
		}
	}
	return fmt.Sprintf("after %s, which is timeout in [serve], %v", s.Timeout, last)
}

const (
	// askTimeout bounds one question, since a server that is starting may leave one hanging.
	askTimeout  = 10 * time.Second
	slowestPoll = time.Second
	// firstReport is when a wait is first explained, so that a wrong port or path does not look like a hang.
	firstReport = 10 * time.Second
)

// listensOnlyOnIPv6 finds an app that was told "localhost" on a machine where that is ::1, as Node takes it.
func (s *side) listensOnlyOnIPv6(ctx context.Context) bool {
	if s.address.Hostname() != "127.0.0.1" || dial(ctx, net.JoinHostPort("::1", s.address.Port())) != nil {
		return false
	}
	// One that opens both may be between the two.
	return !within(time.Second, func() bool { return s.connect(ctx) == nil })
}

// ask is nil if the app is ready.
func (s *side) ask(ctx context.Context) error {
	if s.connect(ctx) != nil {
		return fmt.Errorf("nothing listened on %s; the app must take its port from PORT or from {{port}}", s.address.Host)
	}
	if s.Ready == "" {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.address.String()+s.Ready, nil)
	if err != nil {
		return errors.New("ready in [serve] was no valid path")
	}
	// The question carries no secret, so it needs neither a proxy nor a certificate that can be trusted.
	client := http.Client{
		Timeout:       askTimeout,
		Transport:     &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%s gave no answer", request.URL.Path)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s still gave HTTP %d", request.URL.Path, response.StatusCode)
	}
	return nil
}

func (s *side) connect(ctx context.Context) error { return dial(ctx, s.address.Host) }

func dial(ctx context.Context, host string) error {
	connection, err := (&net.Dialer{Timeout: askTimeout}).DialContext(ctx, "tcp", host)
	if err == nil {
		connection.Close()
	}
	return err
}

// stop returns once the port is free again, so that no start can meet what an earlier one left.
func (s *side) stop() error {
	if s.running == nil {
		return nil
	}
	s.running.stop()
	s.running = nil
	if port := s.placeholders[suite.PortPlaceholder]; !within(grace, func() bool { return s.reserve(port) == nil }) {
		return fmt.Errorf("%s was stopped, but something still holds its port %s: "+
			"start in [serve] must pass SIGTERM on to what it runs elsewhere, as `docker run --init` does", s.name, port)
	}
	return nil
}

// death says how a running app has ended. It is empty for one that lives.
func (s *side) death(ctx context.Context) string {
	if s.running == nil {
		return ""
	}
	// A wrapper such as nodemon outlives the server, and a port whose queue is full takes no connection in time.
	err, _ := errors.AsType[net.Error](s.connect(ctx))
	refused := err != nil && !err.Timeout() && ctx.Err() == nil
	wait := time.Millisecond
	if refused {
		wait = time.Second
	}
	switch {
	case s.running.endsWithin(wait):
		return s.running.state.String()
	case refused && s.connect(ctx) != nil:
		return "its port closed"
	}
	return ""
}
