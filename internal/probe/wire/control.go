package wire

import (
	"net/url"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// anyControl is the control of an endpoint whose URL does not show where its other routes are.
const anyControl = "/v1/models"

// ControlURL returns the address of a request that reaches no model, or nil for none. The endpoint has been checked.
func (a *API) ControlURL(endpoint suite.Endpoint) *url.URL {
	switch setting := endpoint.Control; {
	case !endpoint.HasControl():
		return nil
	case setting != "" && setting != suite.ControlOn:
		address, _ := a.URL.Parse(setting)
		if suite.SameServer(address, a.URL) {
			address.Host = a.URL.Host // Connections are kept by its spelling.
		}
		return address
	}
	address, path := *a.URL, trimmedPath(a.URL)
	if a.Protocol.Control != "" && a.Protocol.Path.MatchString(path) {
		setPath(&address, a.Protocol.Path.ReplaceAllLiteralString(path, a.Protocol.Control))
	} else {
		setPath(&address, anyControl)
	}
	// The rest of the query may hold a key or an API version, which every route wants.
	if query := address.Query(); query.Has("alt") {
		query.Del("alt")
		address.RawQuery = query.Encode()
	}
	return &address
}
