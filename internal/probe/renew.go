package probe

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/tokenlag/tokenlag/internal/suite"
)

const (
	// keptKeys is how many are still hidden in messages: an open request may have been sent with an earlier one.
	keptKeys = 4
	// renewalPause spares the issuer a request for each one that a load test has refused.
	renewalPause = time.Second
	// leastTokenLife is the soonest that a token is taken to have expired, unless the endpoint says so.
	leastTokenLife = time.Minute
)

// A renewableKey is a key that may change during a round: that of a file, or an OAuth token.
type renewableKey struct {
	fetch func(context.Context) (*oauth2.Token, error)
	// header returns the header that carries a key.
	header func(key string) (name, value string)
	watch  func(key string)

	// turn is held while the token is read or fetched.
	turn  chan struct{}
	token *oauth2.Token
	// An issuer has a new token at any time, so that proves nothing of the old one. leastLife is 0 for a file.
	leastLife time.Duration
	// replaced is when a refusal last changed the token.
	replaced time.Time

	// mutex guards the rest, so that no request that has been sent waits for a fetch.
	mutex sync.Mutex
	// renewed is when a refusal last changed the key. It is zero once the endpoint has accepted one since.
	renewed time.Time
	recent  []string
}

// WithKeyWatcher tells watch of each key that the client reads from a file or is issued, before it is used.
// Several goroutines may call it.
func WithKeyWatcher(watch func(key string)) Option { return func(c *Client) { c.watchKey = watch } }

// setRenewableKey reads a key file at once, so that a bad one costs no request.
func (c *Client) setRenewableKey(endpoint suite.Endpoint, getenv func(string) string) (err error) {
	k := &renewableKey{watch: c.watchKey, turn: make(chan struct{}, 1)}
	c.renewable = k
	if endpoint.OAuth != nil {
		c.keySource = "oauth in " + c.section + ", with its scopes"
		k.header = func(key string) (string, string) { return "Authorization", "Bearer " + key }
		k.leastLife = leastTokenLife
		k.fetch, err = c.tokenFetcher(*endpoint.OAuth, getenv)
		return err
	}
	c.keySource = suite.ShownPath(endpoint.APIKeyFile)
	k.header = func(key string) (string, string) { return c.api.Protocol.Credential(c.api.URL, key) }
	k.fetch = func(context.Context) (*oauth2.Token, error) {
		key, err := readKeyFile(endpoint)
		return &oauth2.Token{AccessToken: key}, err
	}
	return k.take(context.Background())
}

func (k *renewableKey) take(ctx context.Context) error {
	token, err := k.fetch(ctx)
	if err != nil {
		return err
	}
	k.token = token
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if !slices.Contains(k.recent, token.AccessToken) {
		k.recent = append(k.recent[max(0, len(k.recent)-keptKeys+1):], token.AccessToken)
		if k.watch != nil {
			k.watch(token.AccessToken)
		}
	}
	return nil
}

// A noKeyError says why a request could not be given a key. Its text is fit to show.
type noKeyError struct{ error }

// authorize puts the key on a request, and first fetches one that is missing or about to expire.
func (k *renewableKey) authorize(request *http.Request) error {
	if k == nil {
		return nil
	}
	k.turn <- struct{}{}
	defer func() { <-k.turn }()
	if !k.token.Valid() {
		if err := k.take(request.Context()); err != nil {
			return noKeyError{err}
		}
	}
	request.Header.Set(k.header(k.token.AccessToken))
	return nil
}

// renew reports whether a request that was refused is worth sending again, with a newer key.
// It is not when the key that replaced the last refused one fares no better, or is too young to have expired.
func (k *renewableKey) renew(ctx context.Context, refused *http.Request, saysExpired bool) (bool, error) {
	k.turn <- struct{}{}
	defer func() { <-k.turn }()
	isStale := func() bool {
		name, value := k.header(k.token.AccessToken)
		return refused.Header.Get(name) != value
	}
	if isStale() {
		return true, nil
	}
	k.mutex.Lock()
	renewed := k.renewed
	k.mutex.Unlock()
	if time.Since(renewed) < renewalPause || !saysExpired && time.Since(k.replaced) < k.leastLife {
		return false, nil
	}
	if err := k.take(ctx); err != nil || !isStale() {
		return false, err
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.renewed, k.replaced = time.Now(), time.Now()
	return renewed.IsZero(), nil
}

// noteAccepted is called once the answer has been timed.
func (k *renewableKey) noteAccepted() {
	if k != nil {
		k.mutex.Lock()
		defer k.mutex.Unlock()
		k.renewed = time.Time{}
	}
}

func (k *renewableKey) recentKeys() []string {
	if k == nil {
		return nil
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return slices.Clone(k.recent)
}

// renewKey turns a 401 into a request to send again, if there is a newer key to send it with.
func (x *exchange) renewKey(failure *Failure, response *http.Response, body []byte) {
	if x.renewable == nil || response.StatusCode != http.StatusUnauthorized {
		return
	}
	saysExpired := strings.Contains(strings.ToLower(response.Header.Get("WWW-Authenticate")+string(body)), "expired")
	switch worthIt, err := x.renewable.renew(x.ctx, response.Request, saysExpired); {
	case err != nil:
		failure.mend = err.Error()
	case worthIt:
		failure.cause = causeNotTakenUp
	}
}
