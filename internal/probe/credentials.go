package probe

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// setCredentials builds the headers of every request, and notes what no message may show.
func (c *Client) setCredentials(endpoint suite.Endpoint, key string, getenv func(string) string) error {
	if c.api.Protocol.AWS && !endpoint.HasRenewableKey() {
		key = cmp.Or(key, strings.TrimSpace(getenv("AWS_BEARER_TOKEN_BEDROCK")))
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return fmt.Errorf("the key in %s holds a line break or a control character: set it again, on one line", c.keySource)
	}
	c.header, c.key, c.secrets = c.api.Header(key), key, []string{key}
	c.header.Set("User-Agent", userAgent)
	c.takeURLCredentials()
	if err := c.setExtraHeaders(endpoint.Headers, getenv); err != nil {
		return err
	}
	if key == "" && endpoint.HasRenewableKey() {
		return c.setRenewableKey(endpoint, getenv)
	}
	if c.api.Protocol.AWS && c.header.Get("Authorization") == "" {
		return c.setSigner(endpoint.Region, getenv)
	}
	return nil
}

func (c *Client) takeURLCredentials() {
	for name, values := range c.api.URL.Query() {
		if name != "api-version" && name != "alt" {
			c.secrets = append(c.secrets, values...)
		}
	}
	c.secrets = append(c.secrets, safe.KeysIn(c.api.URL)...)
	if inHost := strings.ToLower(c.key); inHost != c.key && strings.Contains(c.api.URL.Host, inHost) {
		c.secrets = append(c.secrets, inHost)
	}
	user := c.api.URL.User
	if user == nil {
		return
	}
	password, _ := user.Password()
	basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
	c.secrets = append(c.secrets, cmp.Or(password, user.Username()), basic)
	if c.header.Get("Authorization") == "" {
		c.header.Set("Authorization", "Basic "+basic)
	}
}

func (c *Client) setExtraHeaders(headers map[string]string, getenv func(string) string) error {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		value, missing := c.expand(headers[name], getenv, wire.AsItIs)
		switch {
		case missing != "":
			return fmt.Errorf("the header %s in %s needs the environment variable %s, which is not set or is empty", name, c.section, missing)
		case strings.ContainsFunc(value, unicode.IsControl):
			return fmt.Errorf("the header %s in %s holds a line break or a control character", name, c.section)
		case value == headers[name] && suite.IsSecretName(name):
			c.secrets = append(c.secrets, strings.TrimPrefix(value, "Bearer "))
		}
		c.secrets = append(c.secrets, basicPassword(value))
		c.header.Set(name, value)
	}
	return nil
}

// expand fills in the environment's values, each of which is a secret from then on. It also names one that is not set.
func (c *Client) expand(text string, getenv, escape func(string) string) (expanded, missing string) {
	return suite.Expand(text, func(variable string) string {
		value := strings.TrimSpace(getenv(variable))
		c.secrets = append(c.secrets, value)
		return escape(value)
	})
}

// basicPassword returns the secret that a server reads out of a header's Basic credentials, or "".
func basicPassword(value string) string {
	request := http.Request{Header: http.Header{"Authorization": {value}}}
	user, password, _ := request.BasicAuth()
	return cmp.Or(password, user)
}
