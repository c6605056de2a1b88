package probe

import (
	"cmp"

	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// An origin says where the user sets what a client is made from, for the messages that ask to check one.
type origin struct {
	place           setting.Place
	url, model, key setting.Name
}

// originOf is that of the client which sends a probe to its endpoint. No flag or input reaches an endpoint that has a name.
func originOf(endpoint suite.Endpoint, probe suite.Probe, place setting.Place) origin {
	from := origin{place, setting.URL, setting.Model, setting.APIKey(cmp.Or(endpoint.APIKeyEnv, suite.DefaultKeyVariable))}
	if endpoint.Name != "" {
		section := endpoint.Section()
		from.url, from.model = setting.Key("url", section), setting.Key("model", section)
		from.key = setting.Key(cmp.Or(endpoint.APIKeyEnv, "a variable")+", named by api_key_env", section)
	}
	if probe.Model != "" {
		from.model = setting.Key("model", "the [[probe]]")
	}
	return from
}

func (c *Client) urlSetting() string { return c.origin.place.Spell(c.origin.url) }

func (c *Client) modelSetting() string { return c.origin.place.Spell(c.origin.model) }
