package suite

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// An AstrayError refuses a pair, since one of its requests would reach a server that its own suite does not send it to.
type AstrayError struct {
	Probe string
	// New is set where that is the new request.
	New bool
	// Meant is where its own suite sends it, and Instead where it would go.
	Meant, Instead string
}

func (e *AstrayError) Error() string {
	which := "old"
	if e.New {
		which = "new"
	}
	return fmt.Sprintf("the %s request of %s is meant for %s and may not go to %s, so nothing was sent: "+
		"change the server and the request one after the other", which, safe.Code(e.Probe), safe.Code(e.Meant), safe.Code(e.Instead))
}

// mayHear reports whether a request that is meant for the other endpoint may be sent to this one: whether they are on one server.
func (e Endpoint) mayHear(other Endpoint) bool {
	// A URL with a placeholder for its port names no server, and is an app on this machine.
	return e.Server() == other.Server() || other.Server() == "" && e.IsLocal()
}

// baseOf returns where the base arm of an endpoint's probes goes.
func (s Settings) baseOf(endpoint Endpoint) Endpoint {
	if endpoint.Name == "" {
		endpoint.URL = FirstGiven(s.Choices.Against.URL, endpoint.URL)
	}
	return endpoint
}

// baseMayHear is mayHear for the base arm. Whoever names a base for [endpoint] has pointed that section's old requests there.
func (s Settings) baseMayHear(here, there Endpoint) bool {
	pointed := s.Choices.Against.URL != "" && here.Name == "" && there.Name == ""
	return pointed || s.baseOf(here).mayHear(there)
}

// changesText reports whether either request of a pair says something that the other does not.
func (e *Edit) changesText() bool {
	wordless := []string{
		gate.Unchanged, "tool_choice", "users", "max_tokens", "temperature", "reasoning", "cache", "model", "endpoint",
		"url", "headers", "body", "setup", "history", "stream",
	}
	return slices.ContainsFunc(e.Changes, func(key string) bool { return !slices.Contains(wordless, key) })
}

// ShownURL returns the endpoint's URL without its secrets. It is empty for one that is no URL.
func (e Endpoint) ShownURL() string {
	address, err := url.Parse(strings.TrimSpace(e.URL))
	if err != nil || address.Host == "" {
		return ""
	}
	return safe.URL(address)
}

// UnsentNotes say which probes of another version of the suite were left out, if any were, and why.
func (s Settings) UnsentNotes() []string {
	if len(s.Unsent) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Nothing was sent for %s, whose server is not among the endpoints of this check.", safe.CodeList(s.Unsent))}
}
