package suite

import (
	"net/url"
	"strings"
)

// The values of control that are no address.
const (
	ControlOn  = "true"
	ControlOff = "false"
)

// HasControl reports whether rounds send a control request. No route of a custom endpoint is known to be harmless.
func (e Endpoint) HasControl() bool {
	return e.Control != ControlOff && (e.Control != "" || !e.isCustom())
}

// checkControl also turns a URL on the endpoint's own server into a path, which then follows --url and --against.
func (e *Endpoint) checkControl() error {
	if word := strings.ToLower(e.Control); word == "" || word == ControlOn || word == ControlOff {
		e.Control = word
		return nil
	}
	address, err := url.Parse(e.Control)
	switch {
	case err != nil, !isPath(address) && (address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == ""):
		// The value is not quoted, since a URL may hold a key.
		return badKey("control", `must be true, false, a path such as "/health", or a URL that starts with http:// or https://`)
	case address.User != nil:
		return badKey("control", "takes no user or password: any answer will do, even a 401")
	}
	if own, err := url.Parse(strings.TrimSpace(e.URL)); err == nil && SameServer(own, address) {
		e.Control = "/" + strings.TrimLeft(address.RequestURI(), "/")
	}
	return nil
}

func isPath(address *url.URL) bool {
	return address.Scheme == "" && address.Host == "" && strings.HasPrefix(address.Path, "/")
}

// SameServer reports whether two URLs agree in scheme, host and port, so that a key for one may go to the other.
func SameServer(a, b *url.URL) bool {
	server := func(address *url.URL) string {
		usualPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
		return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usualPort)
	}
	return server(a) == server(b)
}
