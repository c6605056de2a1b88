package export

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/setting"
)

const metricsPath = "/v1/metrics"

// OTLP says where figures are pushed: to an address that was given, or as OpenTelemetry's variables say.
type OTLP struct {
	// Given is the value of the flag or the input. It may be the collector's base or its whole route.
	Given  string
	Getenv func(string) string
	Place  setting.Place
}

func (o OTLP) variable(name string) string { return strings.TrimSpace(o.Getenv(name)) }

// option reads an option of the exporter, where the one for metrics beats the one for all signals.
func (o OTLP) option(name string) string {
	return cmp.Or(o.variable("OTEL_EXPORTER_OTLP_METRICS_"+name), o.variable("OTEL_EXPORTER_OTLP_"+name))
}

// Wanted reports whether there is an address. The variables that turn an SDK off do not overrule one that was given.
func (o OTLP) Wanted() bool {
	exporters := strings.ToLower(o.variable("OTEL_METRICS_EXPORTER"))
	off := strings.EqualFold(o.variable("OTEL_SDK_DISABLED"), "true") || exporters != "" && !strings.Contains(exporters, "otlp")
	return strings.TrimSpace(o.Given) != "" || o.option("ENDPOINT") != "" && !off
}

func (o OTLP) address() (*url.URL, error) {
	given, whole := strings.TrimSpace(o.Given), o.variable("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT")
	address, err := parseAddress(cmp.Or(given, o.option("ENDPOINT")))
	switch {
	case err != nil:
		return nil, err
	case given == "" && strings.EqualFold(o.option("PROTOCOL"), "grpc"):
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL asks for gRPC, and tokenlag speaks OTLP over HTTP: "+
			"name the collector's HTTP port, usually 4318, with %s", o.Place.Spell(setting.OTLP))
	case given == "" && whole != "", given != "" && strings.HasSuffix(strings.TrimRight(address.Path, "/"), metricsPath):
		return address, nil
	}
	return address.JoinPath(metricsPath), nil
}

func (o OTLP) destination() (d destination, err error) {
	if d.address, err = o.address(); err != nil {
		return d, err
	}
	if d.header, err = o.header(); err != nil {
		return d, err
	}
	// The specification has a value that cannot be read ignored.
	if ms, _ := strconv.ParseUint(o.option("TIMEOUT"), 10, 31); ms > 0 {
		d.timeout = time.Duration(ms) * time.Millisecond
	}
	d.timeout = cmp.Or(d.timeout, defaultTimeout)
	d.tls, err = o.tlsConfig()
	return d, err
}

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

func (o OTLP) header() (http.Header, error) {
	pairs, ok := parsePairs(o.option("HEADERS"))
	header := http.Header{}
	for _, pair := range pairs {
		ok = ok && headerName.MatchString(pair.Name) && !strings.ContainsAny(pair.Value, "\r\n")
		header.Add(pair.Name, pair.Value)
	}
	if !ok {
		return nil, errors.New("OTEL_EXPORTER_OTLP_HEADERS must be a list such as name=value,other=value")
	}
	header.Set("Content-Type", "application/x-protobuf")
	return header, nil
}

// Secrets returns the values of the headers, which hold the collector's key.
func (o OTLP) Secrets() (secrets []string) {
	pairs, _ := parsePairs(o.option("HEADERS"))
	for _, pair := range pairs {
		// Others name a tenant or a data set, often by a word that a report also has.
		if credentialHeader.MatchString(pair.Name) {
			secrets = append(secrets, pair.Value)
		}
	}
	return secrets
}

var credentialHeader = regexp.MustCompile(`(?i)auth|key|token|secret|team`)

// parsePairs reads "a=1,b=x%20y". Where a pair is malformed it reports false, and returns the others.
func parsePairs(list string) (pairs []render.Label, ok bool) {
	ok = true
	for pair := range strings.SplitSeq(list, ",") {
		name, value, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(value))
		if name = strings.TrimSpace(name); found && name != "" && err == nil {
			pairs = append(pairs, render.Label{Name: name, Value: value})
		} else if strings.TrimSpace(pair) != "" {
			ok = false
		}
	}
	return pairs, ok
}

func (o OTLP) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if path := o.option("CERTIFICATE"); path != "" {
		trusted, _ := os.ReadFile(path) // its error would quote a certificate that was pasted in place of the path
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(trusted) {
			return nil, errors.New("OTEL_EXPORTER_OTLP_CERTIFICATE must name a file of certificates in PEM")
		}
	}
	if certificate, key := o.option("CLIENT_CERTIFICATE"), o.option("CLIENT_KEY"); certificate != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			const prefix = "OTEL_EXPORTER_OTLP_CLIENT_"
			return nil, fmt.Errorf("%[1]sCERTIFICATE and %[1]sKEY must name the PEM files of a certificate and its key", prefix)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// resource returns the attributes of the sender, each name once.
func (o OTLP) resource() ([]render.Label, error) {
	pairs, ok := parsePairs(o.variable("OTEL_RESOURCE_ATTRIBUTES"))
	if !ok {
		return nil, errors.New("OTEL_RESOURCE_ATTRIBUTES must be a list such as name=value,other=value")
	}
	const service = "service.name"
	attributes := []render.Label{{Name: service, Value: "tokenlag"}}
	if name := o.variable("OTEL_SERVICE_NAME"); name != "" {
		pairs = append(pairs, render.Label{Name: service, Value: name})
	}
	for _, pair := range pairs {
		attributes = append(slices.DeleteFunc(attributes, func(earlier render.Label) bool { return earlier.Name == pair.Name }), pair)
	}
	return attributes, nil
}
