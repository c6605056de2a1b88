package suite

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A Setup is one [[endpoint.setup]]: an untimed request that a user makes before asking, such as a login.
type Setup struct {
	// URL is a path on the endpoint's server, or the URL of another server.
	URL     string            `toml:"url"`
	Method  string            `toml:"method"`
	Headers map[string]string `toml:"headers"`
	// Body is JSON or a form.
	Body string `toml:"body"`
	// Keep names values of the reply, each by a path in its JSON, or by KeepHeader or KeepCookie and a name.
	Keep map[string]string `toml:"keep"`
	// Once sends it once for each side, and not before each run.
	Once bool `toml:"once"`
}

// The starts of a value of keep that is not in the reply's body.
const (
	KeepHeader = "header:"
	KeepCookie = "cookie:"
)

// The placeholders that need no set-up.
const (
	// PlaceUUID is the same throughout one user's run, and PlaceRequestUUID is new in each request.
	PlaceUUID        = "uuid"
	PlaceRequestUUID = "request_uuid"
)

// The values of history.
const (
	HistorySent   = "sent"
	HistoryServer = "server"
)

const (
	maxSetups = 10
	maxKept   = 10
)

// takenNames are those of the other placeholders: of a custom body, and of [serve].
var takenNames = strings.Fields(PlaceUUID + " " + PlaceRequestUUID +
	" prompt messages model cache_prefix system tools max_tokens temperature port upstream")

func (s *Setup) setDefaults() { s.Method = http.MethodPost }

// validate quotes no URL and no body, since they may hold a password.
func (s *Setup) validate() error {
	s.Method = strings.ToUpper(s.Method)
	address, err := parseServed(s.URL)
	switch {
	case err != nil, !isPath(address) && (address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == ""):
		return badKey("url", `must be a path on the endpoint's server, such as "/api/threads", or the URL of another server`)
	case s.Method == http.MethodGet && s.Body != "":
		return badKey("body", "a GET has none: remove it, or the method")
	case s.HasJSON() && !json.Valid([]byte(variableReference.ReplaceAllString(Placeholder.ReplaceAllString(s.Body, "0"), "0"))):
		return badKey("body", `is not JSON: write it in single quotes, as in body = '{"title": "{{uuid}}"}'`)
	case len(s.Keep) > maxKept:
		return badKey("keep", "has %d names, and the limit is %d", len(s.Keep), maxKept)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Keep)) {
		if !variableName.MatchString(name) || slices.Contains(takenNames, name) || s.Keep[name] == "" {
			return badKey("keep", `needs a name of your own, of letters, digits and _, and a path in the reply, as in keep = { thread = "id" }`)
		}
	}
	if err := checkHeaderNames(s.Headers); err != nil {
		return err
	}
	return checkChoice("method", s.Method, http.MethodPost, http.MethodGet, http.MethodPut)
}

// parseServed takes a URL that may have {{port}}, which becomes a port that no server has.
func parseServed(text string) (*url.URL, error) {
	return url.Parse(Fill(strings.TrimSpace(text), map[string]string{PortPlaceholder: "0"}))
}

// HasJSON tells a body of JSON from a form.
func (s Setup) HasJSON() bool { return strings.IndexAny(strings.TrimSpace(s.Body), "{[") == 0 }

// IsElsewhere reports whether the request goes to a server of its own.
func (s Setup) IsElsewhere() bool { return !strings.HasPrefix(s.URL, "/") }

// texts are those in which placeholders and variables are filled in.
func (s Setup) texts() []string { return append(slices.Sorted(maps.Values(s.Headers)), s.URL, s.Body) }

// checkSetup refuses a placeholder that has no value yet where it stands. It also turns a URL on
// the endpoint's own server into a path, which then follows --url and --against.
func (e *Endpoint) checkSetup() error {
	if len(e.Setup) > maxSetups {
		return badItem("setup", maxSetups, "the endpoint has %d requests of set-up, and the limit is %d", len(e.Setup), maxSetups)
	}
	known := []string{PlaceUUID, PlaceRequestUUID}
	for i, step := range e.Setup {
		if step.Once && i > 0 && !e.Setup[i-1].Once {
			return badItem("setup", i, "one with once = true must come before those that each run sends")
		}
		if name := unknownPlaceholder(known, e.asServed(step.texts())); name != "" {
			return badItem("setup", i, "no earlier set-up keeps {{%s}}; there are {{%s}}", name, strings.Join(known, "}}, {{"))
		}
		known = append(known, slices.Sorted(maps.Keys(step.Keep))...)
		address, _ := parseServed(step.URL) // validate has refused the others.
		if own, err := parseServed(e.URL); err == nil && step.IsElsewhere() && SameServer(own, address) {
			_, path, _ := strings.Cut(strings.SplitN(step.URL, "//", 2)[1], "/")
			e.Setup[i].URL = "/" + path
		}
	}
	for _, key := range []struct {
		name  string
		texts []string
	}{{"url", []string{e.URL}}, {"headers", slices.Sorted(maps.Values(e.Headers))}} {
		if name := unknownPlaceholder(known, e.asServed(key.texts)); name != "" {
			return badKey(key.name, `no set-up keeps {{%s}}: add one, with keep = { %[1]s = "PATH" }, or use {{uuid}}`, name)
		}
	}
	return nil
}

// asServed joins the texts, without the placeholders that a side fills in for its own endpoints.
func (e Endpoint) asServed(texts []string) string {
	text := strings.Join(texts, "\n")
	if e.URL != "" && !e.IsServed() {
		return text
	}
	return Fill(text, map[string]string{PortPlaceholder: "", "upstream": ""})
}

func unknownPlaceholder(known []string, text string) string {
	for _, match := range Placeholder.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(known, match[1]) {
			return match[1]
		}
	}
	return ""
}

// SessionNames returns the placeholders that a user's run has a value for.
func (e Endpoint) SessionNames() []string {
	names := []string{PlaceUUID, PlaceRequestUUID}
	for _, step := range e.Setup {
		names = append(names, slices.Sorted(maps.Keys(step.Keep))...)
	}
	return names
}

// HasSession reports whether requests belong to a user's run: whether there is set-up, or an ID to fill in.
func (e Endpoint) HasSession() bool {
	extra, _ := json.Marshal(e.ExtraBody) // validate has refused what JSON cannot hold.
	texts := append(slices.Collect(maps.Values(e.Headers)), e.URL, e.Body, string(extra))
	matches := Placeholder.FindAllStringSubmatch(strings.Join(texts, "\n"), -1)
	isID := func(match []string) bool { return match[1] == PlaceUUID || match[1] == PlaceRequestUUID }
	return len(e.Setup) > 0 || slices.ContainsFunc(matches, isID)
}

// SetsUpEachRun reports whether some set-up is not sent just once.
func (e Endpoint) SetsUpEachRun() bool {
	return slices.ContainsFunc(e.Setup, func(step Setup) bool { return !step.Once })
}

// Streams is false for an endpoint that answers all at once.
func (e Endpoint) Streams() bool { return e.Stream == nil || *e.Stream }

// setupVariables returns the names of those that hold a secret of the set-up, such as a password.
func (e Endpoint) setupVariables() (variables []string) {
	for _, step := range e.Setup {
		variables = append(variables, secretVariablesIn(strings.Join(step.texts(), "\n"))...)
	}
	return variables
}
