package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// DefaultKeyVariable holds the key of [endpoint] when the suite names no other variable.
const DefaultKeyVariable = "API_KEY"

const maxEndpoints = 50

var endpointName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_-]{1,64}$`) })

// Section returns the endpoint's header, as the file has it.
func (e Endpoint) Section() string {
	if e.Name == "" {
		return "[endpoint]"
	}
	return "[endpoints." + e.Name + "]"
}

// checkEndpoints also gives each endpoint its name.
func (s *Suite) checkEndpoints() error {
	if len(s.Endpoints) > maxEndpoints {
		return badKey("endpoints", "the suite has %d, and the limit is %d: split it", len(s.Endpoints), maxEndpoints)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Endpoints)) {
		endpoint := s.Endpoints[name]
		endpoint.Name, endpoint.URL, endpoint.Model = name, FirstGiven(endpoint.URL), FirstGiven(endpoint.Model)
		switch {
		case !endpointName().MatchString(name):
			return badEntry("endpoints", name, "a name takes up to 64 letters, digits, - and _, as in [endpoints.eu-west]")
		case endpoint.URL == "":
			return badEntry("endpoints", name, `%s needs its own url, such as url = "https://api.example.com/v1"; `+
				`it takes nothing from [endpoint]`, endpoint.Section())
		}
		s.Endpoints[name] = endpoint
	}
	for i, probe := range s.Probes {
		if _, known := s.Endpoints[probe.Endpoint]; !known && probe.Endpoint != "" {
			return badItem("probe", i, "%s", s.unknownEndpoint(probe))
		}
	}
	return nil
}

func (s *Suite) unknownEndpoint(probe Probe) string {
	if !endpointName().MatchString(probe.Endpoint) || looksLikeKey(probe.Endpoint) {
		// It is not quoted, since a URL may hold a key.
		return fmt.Sprintf(`the endpoint of %s must be a name: put the url under [endpoints.other], and write endpoint = "other"`,
			safe.Code(probe.Name))
	}
	mend := fmt.Sprintf("add [endpoints.%s] with its url, or leave endpoint out to use [endpoint]", probe.Endpoint)
	if len(s.Endpoints) > 0 {
		mend = "the suite has " + safe.CodeList(slices.Sorted(maps.Keys(s.Endpoints))) + "; name one of them, " + mend
	}
	return fmt.Sprintf("%s names the unknown endpoint %s: %s", safe.Code(probe.Name), safe.Code(probe.Endpoint), mend)
}

// EndpointOf returns the endpoint that a probe is sent to, with the model that it asks for.
func (s Suite) EndpointOf(probe Probe) Endpoint {
	endpoint := s.Endpoint
	if probe.Endpoint != "" {
		endpoint = s.Endpoints[probe.Endpoint]
	}
	endpoint.Model = cmp.Or(probe.Model, endpoint.Model)
	return endpoint
}

// EndpointsOf returns the endpoints that the probes are sent to, each once, as they first appear.
func (s Suite) EndpointsOf(probes []Probe) []Endpoint {
	var endpoints []Endpoint
	for _, probe := range probes {
		if !slices.ContainsFunc(endpoints, func(e Endpoint) bool { return e.Name == probe.Endpoint }) {
			endpoints = append(endpoints, s.EndpointOf(Probe{Endpoint: probe.Endpoint}))
		}
	}
	return endpoints
}

// UnusedEndpoints returns the names of those that no probe is sent to.
func (s Suite) UnusedEndpoints() []string {
	unused := maps.Clone(s.Endpoints)
	for _, probe := range s.Probes {
		delete(unused, probe.Endpoint)
	}
	return slices.Sorted(maps.Keys(unused))
}

// KeyVariables returns the names of the environment variables that may hold a key of the suite.
func (s Suite) KeyVariables() []string {
	return append(s.OtherKeyVariables(), cmp.Or(s.Endpoint.APIKeyEnv, DefaultKeyVariable))
}

// OtherKeyVariables returns those for which a key that is given outside the suite does not stand in.
func (s Suite) OtherKeyVariables() []string {
	var variables []string
	for _, endpoint := range append(slices.Collect(maps.Values(s.Endpoints)), Endpoint{OAuth: s.Endpoint.OAuth}) {
		variables = append(variables, endpoint.APIKeyEnv)
		if endpoint.OAuth != nil {
			variables = append(variables, endpoint.OAuth.ClientSecretEnv)
		}
	}
	slices.Sort(variables)
	return slices.DeleteFunc(slices.Compact(variables), func(name string) bool { return name == "" })
}

// TakesDefaultKey reports whether [endpoint] is sent the key in DefaultKeyVariable without naming it.
// It is not when another endpoint has claimed that variable.
func (s Suite) TakesDefaultKey() bool {
	return s.Endpoint.APIKeyEnv == "" && !s.Endpoint.HasRenewableKey() && !slices.Contains(s.OtherKeyVariables(), DefaultKeyVariable)
}

// DefaultKey returns the key of an endpoint that names none.
func (s Settings) DefaultKey(endpoint Endpoint) string {
	if endpoint.Name != "" || !s.TakesDefaultKey() {
		return ""
	}
	return s.Getenv(DefaultKeyVariable)
}

// CheckReach refuses a flag or an input that the probes would ignore. All of them are about [endpoint] alone.
func (s Settings) CheckReach(probes []Probe) error {
	var main, others []string
	takesModel := false
	for _, probe := range probes {
		if probe.Endpoint != "" {
			others = append(others, probe.Name)
			continue
		}
		main, takesModel = append(main, probe.Name), takesModel || probe.Model == ""
	}
	switch given := s.Choices; {
	case len(main) == 0 && FirstGiven(given.URL, given.Model, given.Protocol, given.Against.URL) != "":
		return errors.New("a url, model, protocol or against that is given outside the suite applies to [endpoint] alone, " +
			"and none of these probes is sent there: leave it out, and change the probes' own endpoint in the suite")
	case !takesModel && FirstGiven(given.Model, given.Against.Model) != "":
		return errors.New("each of these probes has its own model, so one that is given outside the suite would be ignored: leave it out")
	case len(others) > 0 && given.Against.URL != "":
		return fmt.Errorf("against is the base of [endpoint] alone, so it cannot pair %s: choose the other probes with %s, as in %s",
			safe.CodeList(others), s.Spell(setting.Probes), safe.ShellWord(JoinNames(main...)))
	}
	return nil
}

// Server returns the host and port that the endpoint is on. The endpoints of one server are probed in turn.
func (e Endpoint) Server() string {
	address, err := url.Parse(strings.ToLower(strings.TrimSpace(e.URL)))
	if err != nil {
		return ""
	}
	host := address.Hostname()
	if host == "localhost" || host == "::1" {
		host = "127.0.0.1"
	}
	return host + ":" + Port(address)
}

// Port returns the port that a URL names, or else its scheme's.
func Port(address *url.URL) string {
	return cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
}
