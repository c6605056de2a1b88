package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/suite"
)

const (
	ms      = time.Millisecond
	testURL = "http://endpoint.test/v1"
	testKey = "sk-live-0123456789abcdefghij"
	// Requests for proxiedHost go through proxyHost. Both exist only as pipes.
	proxiedHost = "proxied.example"
	proxyHost   = "proxy.test:3128"
)

var question = suite.Probe{Name: "question", Prompt: "Which planet has the longest day?"}

// TestMain sets the proxy variables, which net/http reads once for the whole process.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"HTTP_PROXY": "http://" + proxyHost, "NO_PROXY": ".test"} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// A pipeServer serves HTTP in memory, so that under synctest every timing is exact.
type pipeServer struct {
	accepted chan net.Conn
	closed   chan struct{}

	mutex  sync.Mutex
	dialed []string
}

func (s *pipeServer) Accept() (net.Conn, error) {
	select {
	case connection := <-s.accepted:
		return connection, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *pipeServer) Close() error   { close(s.closed); return nil }
func (s *pipeServer) Addr() net.Addr { return &net.TCPAddr{} }

func (s *pipeServer) dial(_ context.Context, _, address string) (net.Conn, error) {
	s.mutex.Lock()
	s.dialed = append(s.dialed, address)
	s.mutex.Unlock()
	near, far := net.Pipe()
	s.accepted <- far
	return near, nil
}

func serve(t *testing.T, handler http.HandlerFunc) *pipeServer {
	pipes := &pipeServer{accepted: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler}
	stopped := make(chan error)
	go func() { stopped <- server.Serve(pipes) }()
	t.Cleanup(func() {
		server.Close()
		<-stopped
	})
	return pipes
}

func (s *pipeServer) client(t *testing.T, endpoint suite.Endpoint, key string, environment map[string]string) *Client {
	t.Helper()
	endpoint.URL, endpoint.Model = cmp.Or(endpoint.URL, testURL), cmp.Or(endpoint.Model, "asked")
	endpoint.Control = cmp.Or(endpoint.Control, suite.ControlOff) // The handlers answer every request as the model.
	client, err := NewClient(endpoint, key, func(name string) string { return environment[name] }, WithDialer(s.dial))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func clientFor(t *testing.T, endpoint suite.Endpoint, handler http.HandlerFunc) *Client {
	t.Helper()
	return serve(t, handler).client(t, endpoint, testKey, nil)
}

func noEnvironment(string) string { return "" }

// inBubble runs a subtest on synctest's clock.
func inBubble(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// A write is bytes that a scripted server sends that long after the request.
type write struct {
	at   time.Duration
	text string
}

func script(writes ...write) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		_, _ = io.Copy(io.Discard, r.Body)
		if w.Header().Get("Content-Type") == "" {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		for _, next := range writes {
			if pause.For(r.Context(), time.Until(start.Add(next.at))) != nil {
				return
			}
			_, _ = io.WriteString(w, next.text)
			w.(http.Flusher).Flush()
		}
	}
}

func withHeaders(handler http.HandlerFunc, namesAndValues ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for i := 0; i < len(namesAndValues); i += 2 {
			w.Header().Add(namesAndValues[i], namesAndValues[i+1])
		}
		handler(w, r)
	}
}

func refuse(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// inTurn answers the requests with the handlers, round and round.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var mutex sync.Mutex
	count := 0
	return func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		handler := handlers[count%len(handlers)]
		count++
		mutex.Unlock()
		handler(w, r)
	}
}

func data(payload string) string { return "data: " + payload + "\n\n" }

func delta(fields string) string {
	return data(`{"model":"served","choices":[{"index":0,"delta":{` + fields + `}}]}`)
}

func text(content string) string { return delta(`"content":"` + content + `"`) }

var (
	roleOnly = delta(`"role":"assistant","content":""`)
	finish   = data(`{"choices":[{"delta":{},"finish_reason":"stop"}]}`)
	usage    = data(`{"choices":[],"usage":{"prompt_tokens":50,"completion_tokens":4}}`)
	done     = data("[DONE]")

	answer = script(write{200 * ms, text("One")}, write{220 * ms, text(" two") + finish + usage + done})
	hang   = script(write{time.Hour, ""})
)

func mustSend(t *testing.T, client *Client, probe suite.Probe) ledger.Row {
	t.Helper()
	row, failure := client.Send(t.Context(), probe)
	if failure != nil || !row.OK {
		t.Fatalf("the request failed as %q: %v", row.Error, failure)
	}
	return row
}

func readJSON(r *http.Request) map[string]any {
	var body map[string]any
	raw, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(raw, &body)
	return body
}
