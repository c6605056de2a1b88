package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"time"
)

// A transport is one way for a stream to travel.
type transport struct {
	key, name  string
	tls, http2 bool
}

var transports = []transport{
	{key: "plain", name: "plain HTTP/1.1"},
	{key: "tls", name: "TLS, HTTP/1.1", tls: true},
	{key: "h2", name: "TLS, HTTP/2", tls: true, http2: true},
}

// streamLimit is how many streams the server allows on an HTTP/2 connection. The standard recommends no fewer.
const streamLimit = 100

// serve answers on this transport alone. For TLS it writes the certificate that readers must trust to caFile.
func (t transport) serve(handler http.Handler, caFile string) (*httptest.Server, error) {
	server := httptest.NewUnstartedServer(handler)
	if !t.tls {
		server.Start()
		return server, nil
	}
	certificate, err := newCertificate()
	if err != nil {
		return nil, err
	}
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.EnableHTTP2, server.Config.HTTP2 = t.http2, &http.HTTP2Config{MaxConcurrentStreams: streamLimit}
	server.StartTLS()
	return server, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), 0o600)
}

// newCertificate has an ECDSA key. With httptest's RSA key, the server's signing would be most of a handshake.
func newCertificate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}
