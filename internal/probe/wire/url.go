package wire

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
)

// These errors never quote the URL, which may hold a secret. The caller knows where it is set, and adds the mend.
var (
	ErrNoURL   = errors.New("no URL to probe")
	ErrNoModel = errors.New("no model to ask for")
	ErrScheme  = errors.New("the URL must start with http:// or https://, as in http://localhost:8000/v1")
	ErrBadURL  = errors.New("the URL is not valid; it should look like https://api.example.com/v1")
)

func parseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	switch {
	case text == "":
		return nil, ErrNoURL
	case !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://"):
		return nil, ErrScheme
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || strings.Contains(address.RawQuery, " ") {
		return nil, ErrBadURL
	}
	if port := address.Port(); port != "" {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return nil, ErrBadURL
		}
	}
	address.Host = strings.ToLower(address.Host)
	address.Fragment, address.RawFragment = "", ""
	return address, nil
}

func trimmedPath(address *url.URL) string {
	return strings.TrimRight(address.EscapedPath(), "/")
}

func setPath(address *url.URL, escaped string) {
	address.Path, _ = url.PathUnescape(escaped)
	address.RawPath = escaped
}

// completePath ends the URL's path with last, and gives a bare host the root first.
func completePath(address *url.URL, root, last string) {
	path := trimmedPath(address)
	if path == "" {
		path = root
	}
	setPath(address, strings.TrimSuffix(path, last)+last)
}
