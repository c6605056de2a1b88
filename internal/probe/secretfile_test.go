package probe

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func inPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func selfSigned(t *testing.T, life time.Duration) (certificate, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	testkit.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(life), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testkit.Must(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	testkit.Must(t, err)
	return inPEM("CERTIFICATE", signed), inPEM("PRIVATE KEY", encoded)
}

func TestClientCertificates(t *testing.T) {
	certificate, key := selfSigned(t, time.Hour)
	stranger, strangersKey := selfSigned(t, time.Hour)
	expired, expiredKey := selfSigned(t, -time.Hour)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(certificate))
	server := httptest.NewUnstartedServer(script(write{0, text("One") + finish + done}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	for name, test := range map[string]struct{ certificate, key, want string }{
		"two files":         {certificate, key, ""},
		"one file":          {key + certificate, "", ""},
		"saved on Windows":  {"\ufeff" + strings.ReplaceAll(certificate, "\n", "\r\n"), strings.ReplaceAll(key, "\n", "\r\n"), ""},
		"with CR alone":     {strings.ReplaceAll(certificate, "\n", "\r"), key, ""},
		"none":              {"", "", "set client_cert and client_key"},
		"an unknown issuer": {stranger, strangersKey, "an issuer that the server trusts"},
		"expired":           {expired, expiredKey, "renew it"},
		"another's key":     {certificate, strangersKey, "its own key"},
		"swapped":           {key, certificate, "holds no PEM certificate"},
		"no key":            {certificate, "", "client_key in [endpoint] must name"},
		"cut short":         {certificate[:100], key, "a whole certificate"},
		"a passphrase":      {certificate, inPEM("ENCRYPTED PRIVATE KEY", []byte("sealed")), "has a passphrase"},
	} {
		t.Run(name, func(t *testing.T) {
			file := func(content string) (path string) {
				if content != "" {
					path = t.TempDir() + "/client.pem"
					testkit.WriteFile(t, path, content)
				}
				return path
			}
			client, err := NewClient(suite.Endpoint{
				URL: server.URL, Model: "m", CAFile: "ca.pem", CA: []byte(inPEM("CERTIFICATE", server.Certificate().Raw)),
				ClientCert: file(test.certificate), ClientKey: file(test.key),
			}, "", noEnvironment)
			if err == nil {
				defer client.Close()
				_, err = collect(t.Context(), Plan{Runs: 1, Head: client})
			}
			if (err == nil) != (test.want == "") {
				t.Fatalf("got %v", err)
			}
			testkit.WantIn(t, fmt.Sprint(err), test.want)
			testkit.WantNotIn(t, fmt.Sprint(err), strings.Split(key, "\n")[1])
		})
	}
}

func TestNginxAsksForAClientCertificateOnAPage(t *testing.T) {
	for page, want := range map[string]string{
		"<html><head><title>400 No required SSL certificate was sent</title>": "set client_cert and client_key",
		"<html><head><title>400 Bad Request</title>":                          "the endpoint refused the request",
	} {
		inBubble(t, want, func(t *testing.T) {
			_, failure := clientFor(t, suite.Endpoint{}, refuse(400, page)).Send(t.Context(), question)
			testkit.WantIn(t, failure.String(), want)
		})
	}
}
