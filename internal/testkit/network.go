package testkit

import (
	"context"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// OnFakeClock runs a test on synctest's clock, which moves only while everything waits for it.
// A scripted endpoint on the test's Network is then timed exactly, however busy the machine is:
//
//	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
//		url := network.Serve(t, sim.New(script)) + "/v1"
//		job.ClientOptions = []probe.Option{probe.WithDialer(network.Dial)}
func OnFakeClock(t *testing.T, test func(*testing.T, *Network)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		// No goroutine may outlive the test, and go-github leaves a refused request's waiting for its timeout.
		t.Cleanup(func() { time.Sleep(time.Minute) })
		test(t, new(Network))
	})
}

// OnLoopback returns a way to serve on real sockets, for a test that expects nothing of a timing.
// Each server's URL has no path, and atEnd is handed the function that stops it.
func OnLoopback(atEnd func(func())) func(http.Handler) (url string) {
	return func(handler http.Handler) string {
		server := httptest.NewServer(handler)
		atEnd(server.Close)
		return server.URL
	}
}

// CertificatePEM returns what a client must trust to reach a TLS test server.
func CertificatePEM(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// A Network connects clients and servers in memory. A wait on a real socket would stop the fake clock.
type Network struct {
	mutex     sync.Mutex
	listeners []*listener
}

// Serve answers with handler until the test ends, and returns a URL without a path.
func (n *Network) Serve(t testing.TB, handler http.Handler) string {
	t.Helper()
	listener, err := n.Listen("tcp", "")
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: handler}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		server.Close()
		serving.Wait()
	})
	return "http://" + listener.Addr().String()
}

// Listen stands in for net.Listen, and picks the address itself. That is on loopback, so that no
// proxy applies, and has port 0, so that a client without Dial reaches nothing real.
func (n *Network) Listen(_, _ string) (net.Listener, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	count := len(n.listeners) + 1
	next := &listener{
		address:  &net.TCPAddr{IP: net.IPv4(127, 0, byte(count>>8), byte(count))},
		accepted: make(chan net.Conn),
	}
	next.open, next.close = context.WithCancel(context.Background())
	n.listeners = append(n.listeners, next)
	return next, nil
}

// Dial stands in for a net.Dialer's DialContext. Where nothing listens, it is refused.
func (n *Network) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if far := n.listenerAt(address); far != nil {
		client, server := net.Pipe()
		select {
		case far.accepted <- server:
			return client, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-far.open.Done():
		}
	}
	return nil, &net.OpError{Op: "dial", Net: network, Err: fmt.Errorf("%s: %w", address, syscall.ECONNREFUSED)}
}

// AsDefault carries the requests of http.DefaultTransport until the test ends, which must not be a parallel one.
func (n *Network) AsDefault(t testing.TB) {
	usual := http.DefaultTransport
	http.DefaultTransport = &http.Transport{DialContext: n.Dial}
	t.Cleanup(func() { http.DefaultTransport = usual })
}

func (n *Network) listenerAt(address string) *listener {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, candidate := range n.listeners {
		if candidate.address.String() == address {
			return candidate
		}
	}
	return nil
}

type listener struct {
	address  net.Addr
	accepted chan net.Conn
	open     context.Context
	close    context.CancelFunc
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case connection := <-l.accepted:
		return connection, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.close()
	return nil
}

func (l *listener) Addr() net.Addr { return l.address }
