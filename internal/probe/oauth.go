package probe

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const tokenTimeout = 30 * time.Second

// tokenFetcher returns the function that asks the issuer for a token. It sends nothing yet.
func (c *Client) tokenFetcher(settings suite.OAuth, getenv func(string) string) (func(context.Context) (*oauth2.Token, error), error) {
	secret := strings.TrimSpace(getenv(settings.ClientSecretEnv))
	if secret == "" {
		return nil, &MissingSecretError{
			Variable: settings.ClientSecretEnv,
			message:  "the client secret of oauth in " + c.section + " is missing: set the environment variable " + settings.ClientSecretEnv,
		}
	}
	basic := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(settings.ClientID) + ":" + url.QueryEscape(secret)))
	c.secrets = append(c.secrets, secret, url.QueryEscape(secret), basic)
	config := &clientcredentials.Config{
		TokenURL: settings.TokenURL, ClientID: settings.ClientID, ClientSecret: secret, Scopes: settings.Scopes, EndpointParams: url.Values{},
	}
	for name, value := range settings.Params {
		config.EndpointParams.Set(name, value)
	}
	// Its own connections leave the endpoint's as they are. A redirect would take the secret elsewhere.
	transport := c.transport.Clone()
	transport.DisableKeepAlives = true
	issuer := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

	return func(caller context.Context) (*oauth2.Token, error) {
		// The caller's context traces the request that is timed, and must not see this one's phases.
		ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, issuer), tokenTimeout)
		defer cancel()
		defer context.AfterFunc(caller, cancel)()
		token, err := config.Token(ctx)
		if err == nil && strings.ContainsFunc(token.AccessToken, unicode.IsControl) {
			err = errors.New("the token holds a control character")
		}
		if err != nil {
			return nil, c.whyNoToken(settings, err)
		}
		return token, nil
	}, nil
}

// whyNoToken never quotes the issuer's whole body, which may hold a token.
func (c *Client) whyNoToken(settings suite.OAuth, err error) error {
	reason, mend := err.Error(), "check token_url of oauth in "+c.section
	if failed, ok := errors.AsType[*url.Error](err); ok {
		reason = failed.Err.Error()
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		reason = strings.TrimSpace(fmt.Sprintf("HTTP %d %s %s", status, refusal.ErrorCode, refusal.ErrorDescription))
		if refusal.ErrorCode != "" || status == http.StatusUnauthorized {
			mend = "check client_id and scopes of oauth in " + c.section + ", and the secret in " + settings.ClientSecretEnv
		}
	}
	address, _ := url.Parse(settings.TokenURL) // The suite has checked it.
	return fmt.Errorf("%s gave no token (%s); %s", safe.URL(address, c.secrets...), c.hideSecrets(reason), mend)
}
