package suite

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// Serve is the [serve] section: how to build and start what is measured.
type Serve struct {
	// Build and Start are run by the shell, in the suite's folder.
	Build string `toml:"build"`
	Start string `toml:"start"`
	// Ready is a path that is asked until it gives a 2xx. Without it, the port has only to take a connection.
	Ready string `toml:"ready"`
	// Timeout bounds the build, and each start.
	Timeout    time.Duration `toml:"timeout"`
	OneAtATime bool          `toml:"one_at_a_time"`
	// Env may take values from the environment, as ${NAME}.
	Env map[string]string `toml:"env"`

	// Folder is that of the suite.
	Folder string `toml:"-"`
}

// PortPlaceholder names the placeholder for the port of a served app.
const PortPlaceholder = "port"

func (s *Serve) setDefaults() { s.Timeout = 10 * time.Minute }

func (s *Serve) validate() error {
	switch {
	case s.Start == "":
		return badKey("start", `must be the command that runs the app until it is stopped, such as start = "npm start"`)
	case s.Timeout < time.Millisecond:
		return badKey("timeout", `must be a duration of 1ms or more, such as "10m"`)
	case strings.Contains(s.Ready, "://") || strings.ContainsAny(s.Ready, " \t\n"):
		return badKey("ready", `must be a path on the app, such as "/health"`)
	}
	if s.Ready != "" {
		s.Ready = "/" + strings.TrimLeft(s.Ready, "/")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if !variableName.MatchString(name) {
			return badKey("env", "%s is not the name of a variable", safe.Code(name))
		}
		if name == "PORT" {
			return badKey("env", "PORT is set to a free port for each side: leave it out, and write {{port}} where the app needs it")
		}
	}
	return nil
}

func (s *Suite) checkServe() error {
	if s.Upstream != nil && s.Serve == nil {
		return badKey("upstream", `stands behind an app that tokenlag starts: add [serve] with start = "…"`)
	}
	if s.Serve != nil && !slices.ContainsFunc(s.allEndpoints(), Endpoint.IsServed) {
		return badKey("serve", `no url leads to the app, which gets a free port: write url = "http://127.0.0.1:{{port}}/…" in [endpoint]`)
	}
	return nil
}

// IsServed reports whether the endpoint is the app that [serve] starts.
func (e Endpoint) IsServed() bool { return HasPlaceholder(e.URL, PortPlaceholder) }

// Filled returns the endpoint at the address of a side, whose placeholders have these values.
func (e Endpoint) Filled(values map[string]string) Endpoint {
	e.URL = Fill(e.URL, values)
	e.Headers = fillEach(e.Headers, values)
	e.Setup = slices.Clone(e.Setup)
	for i := range e.Setup {
		step := &e.Setup[i]
		step.URL, step.Body, step.Headers = Fill(step.URL, values), Fill(step.Body, values), fillEach(step.Headers, values)
	}
	return e
}

func fillEach(texts, values map[string]string) map[string]string {
	texts = maps.Clone(texts)
	for name, text := range texts {
		texts[name] = Fill(text, values)
	}
	return texts
}

// ServedEndpoints returns those that lead to the app and that a chosen probe is sent to. Without one, nothing is started.
func (s Settings) ServedEndpoints() ([]Endpoint, error) {
	probes, err := s.ChosenProbes()
	served := slices.DeleteFunc(s.EndpointsOf(probes), func(e Endpoint) bool { return !e.IsServed() })
	if err == nil && len(served) > 0 && s.Serve == nil {
		err = errors.New(`the url has {{port}}, but nothing says how to start the app: add [serve] with start = "…" to the suite`)
	}
	return served, err
}

// WithEndpoints returns the settings with these endpoints in place of those of their names.
func (s Settings) WithEndpoints(endpoints ...Endpoint) Settings {
	s.Endpoints = maps.Clone(s.Endpoints)
	for _, endpoint := range endpoints {
		if endpoint.Name == "" {
			s.Endpoint = endpoint
		} else {
			s.Endpoints[endpoint.Name] = endpoint
		}
	}
	return s
}

// OnBase returns where the base's own suite reaches what the head serves at an endpoint, with the head's credentials.
// It is false for an endpoint that the base lacks.
func (s Settings) OnBase(head Endpoint) (Endpoint, bool) {
	// The section may have been renamed, so its probes say best which it was.
	var candidates []Endpoint
	for _, probe := range s.Probes {
		if old, existed := s.Base.Suite.probeNamed(probe.Name); existed && cmp.Or(probe.Earlier(), &probe).Endpoint == head.Name {
			candidates = append(candidates, s.Base.Suite.EndpointOf(old))
		}
	}
	candidates = append(candidates, s.Base.Suite.EndpointOf(Probe{Endpoint: head.Name}))
	i := slices.IndexFunc(candidates, Endpoint.IsServed)
	if i < 0 {
		return Endpoint{}, false
	}
	base := candidates[i]
	base.Name, base.CAFile, base.CA = head.Name, head.CAFile, head.CA
	base.APIKeyEnv, base.APIKeyFile, base.OAuth = head.APIKeyEnv, head.APIKeyFile, head.OAuth
	base.ClientCert, base.ClientKey = head.ClientCert, head.ClientKey
	return base, true
}

// TwoServers reports whether the base is another server than the head: one at another address, or one that is started beside it.
func (s Settings) TwoServers() bool { return s.Choices.Against.URL != "" || s.Base != nil }

// A Base is the version of the app that is started beside the head.
type Base struct {
	// Suite says how it is built, started and reached.
	Suite Suite
	// Commit is checked out apart, unless it is empty. Ref is what the user called it.
	Commit, Ref string
	// Endpoints are its addresses, by the names of the head's. They are known once it has a port.
	Endpoints map[string]Endpoint
}

// Beside is Against that also starts the earlier version of the app, where s starts one and names no other base.
// A suite without [serve], such as that of a commit before it was added, leaves all to the head's.
func (s Settings) Beside(base Base) Settings {
	served, _ := s.ServedEndpoints() // Whatever sends reports the error.
	if len(served) == 0 || s.Serve == nil || s.Choices.Against.URL != "" || base.Commit == "" && base.Suite.Serve == nil {
		return s.Against(base.Suite)
	}
	if base.Suite.Serve == nil {
		base.Suite = s.Suite
	}
	base.Suite.Endpoint.Protocol = FirstGiven(strings.ToLower(s.Choices.Protocol), base.Suite.Endpoint.Protocol)
	base.Suite.Endpoint.URL = FirstGiven(s.Choices.URL, base.Suite.Endpoint.URL)
	s = s.Against(base.Suite)
	s.Base = &base
	return s
}

// TakesTurns reports whether only one side runs at a time. Under load, each needs the machine to itself.
func (s Settings) TakesTurns() bool {
	return s.Base != nil && (s.Serve.OneAtATime || s.Base.Suite.Serve.OneAtATime || s.Choices.Load)
}

// SecretVariables returns the names of those that env gives the app as secrets.
func (s Serve) SecretVariables() (variables []string) {
	for name, value := range s.Env {
		variables = append(variables, secretVariablesIn(name+"="+value)...)
	}
	return variables
}
