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
	certificates, err := clientCertificates(endpoint)
	if err != nil {
		return nil, err
	}
	roots, err := trustedRoots(endpoint)
	if certificates != nil || roots != nil {
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, Certificates: certificates}
	}
	return transport, err
}

// trustedRoots is nil when the system's are enough.
func trustedRoots(endpoint suite.Endpoint) (*x509.CertPool, error) {
	if endpoint.CAFile == "" {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(endpoint.CA) {
		return nil, fmt.Errorf("ca_file in %s: %s holds no PEM certificate", endpoint.Section(), endpoint.CAFile)
	}
	return roots, nil
}
