package probe

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
)

const (
	// connectTimeout tells an unreachable host from a slow model well before the request's own timeout.
	connectTimeout = 10 * time.Second
	// maxKeptConnections lets a load test keep one for each of its streams.
	maxKeptConnections = 1 << 16
	maxHeaderBytes     = 256 << 10
)

func newTransport(endpoint suite.Endpoint) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    maxKeptConnections,
		MaxResponseHeaderBytes: maxHeaderBytes,
		DisableKeepAlives:      endpoint.Connections == suite.ConnectionsFresh,
		// The client asks and decompresses by itself, to stamp the bytes as they arrive.
		DisableCompression: true,
	}
	if endpoint.CAFile == "" {
		return transport, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(endpoint.CA) {
		return nil, fmt.Errorf("ca_file in [endpoint]: %s holds no PEM certificate", endpoint.CAFile)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return transport, nil
}
