package probe

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A MissingSecretError is an ErrNoKey that no key given outside the suite would mend.
type MissingSecretError struct {
	// Variable is empty when the secret is a file.
	Variable string
	message  string
}

func (e *MissingSecretError) Error() string { return e.message }

func (e *MissingSecretError) Unwrap() error { return ErrNoKey }

// readSecretFile reads the file that a key of the suite names. Its errors quote none of the content.
func readSecretFile(key, section, path string) ([]byte, error) {
	data, err := textfile.Read(path, suite.MaxSecretFile)
	data = bytes.ReplaceAll(bytes.TrimSpace(data), []byte("\r"), []byte("\n"))
	name, shown := key+" in "+section, suite.ShownPath(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		const mend = "write it before the run, or mend the name, which is relative to the suite"
		return nil, &MissingSecretError{message: fmt.Sprintf("%s: %s does not exist: %s", name, shown, mend)}
	case err != nil:
		return nil, fmt.Errorf("%s must name a text file that can be read: %s", name, strings.ReplaceAll(err.Error(), path, shown))
	case len(data) == 0:
		return nil, &MissingSecretError{message: fmt.Sprintf("%s: %s is empty: write it before the run", name, shown)}
	}
	return data, nil
}

// assignment is a line of a .env file. A key in base64 has its = signs only at the end.
var assignment = regexp.MustCompile(`^[A-Z][A-Z0-9_]*=[^=]`)

func readKeyFile(endpoint suite.Endpoint) (string, error) {
	data, err := readSecretFile("api_key_file", endpoint.Section(), endpoint.APIKeyFile)
	if err != nil {
		return "", err
	}
	key := string(data)
	unfit := func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII || strings.ContainsRune(`"'{`, r) }
	if assignment.MatchString(key) || strings.ContainsFunc(key, unfit) {
		return "", fmt.Errorf(`api_key_file in %s: %s must hold the key alone, on one line, with no name, quotes, JSON or "Bearer" around it`,
			endpoint.Section(), suite.ShownPath(endpoint.APIKeyFile))
	}
	return key, nil
}

// clientCertificates reads the endpoint's certificate, if it has one. Without client_key, one file holds both.
func clientCertificates(endpoint suite.Endpoint) ([]tls.Certificate, error) {
	if endpoint.ClientCert == "" {
		return nil, nil
	}
	section := endpoint.Section()
	certificate, err := readSecretFile("client_cert", section, endpoint.ClientCert)
	if err != nil {
		return nil, err
	}
	key, err := readSecretFile("client_key", section, cmp.Or(endpoint.ClientKey, endpoint.ClientCert))
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	shown := suite.ShownPath(endpoint.ClientCert)
	switch {
	case err == nil && time.Now().After(pair.Leaf.NotAfter):
		return nil, fmt.Errorf("client_cert in %s: %s expired on %s: renew it", section, shown, pair.Leaf.NotAfter.UTC().Format(time.DateOnly))
	case err == nil:
		return []tls.Certificate{pair}, nil
	case !bytes.Contains(certificate, []byte("-----BEGIN CERTIFICATE-----")):
		return nil, fmt.Errorf("client_cert in %s: %s holds no PEM certificate: "+
			"name the certificate's file, or convert it with `openssl x509` or `openssl pkcs12`", section, shown)
	case !bytes.Contains(key, []byte("PRIVATE KEY-----")):
		return nil, fmt.Errorf("client_key in %s must name the PEM file with the private key of client_cert", section)
	case bytes.Contains(key, []byte("ENCRYPTED PRIVATE")) || bytes.Contains(key, []byte(",ENCRYPTED")):
		return nil, fmt.Errorf("client_key in %s has a passphrase: write a copy without it, with `openssl pkey -in KEY -out COPY`", section)
	}
	return nil, fmt.Errorf("client_cert and client_key in %s must be a whole certificate and its own key (%w)", section, err)
}

// refusesCertificate matches the alerts of a TLS server that wants a client certificate, or another
// one, and the pages of nginx, which finishes the handshake and then answers 400.
var refusesCertificate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`remote error: tls: .*certificate|No required SSL certificate was sent|The SSL certificate error`)
})

// certificateFailure is nil unless the server's complaint is about the client certificate.
func (x *exchange) certificateFailure(kind ledger.ErrorKind, complaint string) *Failure {
	if !refusesCertificate().MatchString(complaint) {
		return nil
	}
	failure := &Failure{
		kind: kind, cause: causeKey,
		what: x.URL() + " asks for a client certificate", mend: "set client_cert and client_key in " + x.section,
	}
	if config := x.transport.TLSClientConfig; config != nil && len(config.Certificates) > 0 {
		failure.what = x.URL() + " refused the client certificate"
		failure.mend = "check that client_cert in " + x.section + " is from an issuer that the server trusts"
	}
	return failure
}
