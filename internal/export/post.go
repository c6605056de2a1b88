// Package export sends results to what a team already runs: an OpenTelemetry collector, or a chat's webhook.
// Its errors quote neither an address nor a server's answer, since both may hold a secret.
package export

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
)

// defaultTimeout covers all the attempts at one delivery.
const defaultTimeout = 10 * time.Second

// A destination takes POST requests.
type destination struct {
	address *url.URL
	header  http.Header
	tls     *tls.Config
	timeout time.Duration
}

func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("its address must be a URL that starts with https:// or http://")
	}
	return address, nil
}

// post returns the start of the answer. It tries again only where the body was surely not taken.
func (d destination) post(ctx context.Context, body []byte) ([]byte, error) {
	const attempts, firstWait = 3, 250 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	client := &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: d.tls, DisableKeepAlives: true},
		// Following one would hand the headers to another server, or turn the POST into a GET that succeeds.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	for attempt := 1; ; attempt++ {
		answer, err := d.try(ctx, client, body)
		busy, again := errors.AsType[*passingFault](err)
		if !again || attempt == attempts {
			return answer, err
		}
		wait := max(busy.wait, firstWait<<attempt)
		if deadline, _ := ctx.Deadline(); time.Until(deadline) < wait || pause.For(ctx, wait) != nil {
			return nil, err
		}
	}
}

// A passingFault may be over after a wait.
type passingFault struct {
	error
	wait time.Duration
}

var passingStatuses = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

func (d destination) try(ctx context.Context, client *http.Client, body []byte) ([]byte, error) {
	const mostRead = 64 << 10
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its address is no valid URL")
	}
	request.Header = d.header.Clone()
	request.Header.Set("User-Agent", "tokenlag")
	response, err := client.Do(request)
	if err != nil {
		return nil, d.classify(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		answer, _ := io.ReadAll(io.LimitReader(response.Body, mostRead)) // the status has said that it arrived
		return answer, nil
	}
	err = errors.New(strings.TrimSpace(fmt.Sprintf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))))
	if slices.Contains(passingStatuses, response.StatusCode) {
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return nil, &passingFault{err, time.Duration(seconds) * time.Second}
	}
	return nil, err
}

// classify words the fault of a connection anew, since its own words name the address.
func (d destination) classify(err error) error {
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("it was interrupted")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("there was no answer within %v", d.timeout)
	case errors.As(err, new(*net.DNSError)):
		return errors.New("the name of its host was not found")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("the server's certificate is not trusted")
	case operation != nil && operation.Op == "dial":
		return &passingFault{error: errors.New("the server took no connection")}
	default:
		return errors.New("the connection ended without an answer in HTTP")
	}
}
