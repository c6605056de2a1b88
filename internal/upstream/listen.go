package upstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

// Address reads where to listen. A bare port is on loopback.
func Address(text string) (string, error) {
	if _, err := strconv.Atoi(text); err == nil {
		return "127.0.0.1:" + text, nil
	}
	if _, _, err := net.SplitHostPort(text); err != nil {
		return "", fmt.Errorf("--listen is %q, but must be a port or an address such as 127.0.0.1:8080", text)
	}
	return text, nil
}

// URL is the base URL at which this machine reaches a listener.
func URL(listener net.Listener) string {
	address := listener.Addr().String()
	if host, port, err := net.SplitHostPort(address); err == nil && net.ParseIP(host).IsUnspecified() {
		address = "127.0.0.1:" + port
	}
	return "http://" + address + "/v1"
}

// Serve answers on listener until ctx ends, and then cuts off the open streams.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	return serve(ctx, listener, s)
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
