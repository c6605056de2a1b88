package git

import (
	"context"
	"net/url"
	"regexp"
	"strings"
)

// WebAddress is where a browser finds the repository that the folder was cloned from. It is empty where that is unknown.
func (f Folder) WebAddress(ctx context.Context) string {
	remote, err := f.Line(ctx, "remote", "get-url", "origin")
	if err != nil {
		return ""
	}
	return webAddress(remote)
}

// shortSSH is a remote such as git@host:owner/name.
var shortSSH = regexp.MustCompile(`^([^/:@]+@[^/:@]+):/?`)

// webAddress leaves out the user and the password, which may be a token.
func webAddress(remote string) string {
	parsed, err := url.Parse(shortSSH.ReplaceAllString(remote, "ssh://$1/"))
	if err != nil || parsed.Host == "" {
		return ""
	}
	web := url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), ".git")}
	if web.Scheme != "http" && web.Scheme != "https" {
		web.Scheme, web.Host = "https", parsed.Hostname()
	}
	return web.String()
}
