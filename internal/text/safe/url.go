package safe

import (
	"net/url"
)

// URL returns a URL without its credentials and query, which may hold secrets.
func URL(address *url.URL) string {
	shown := url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}
	return shown.String()
}
