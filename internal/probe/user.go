package probe

import (
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A user is one person in one run: a fresh start, what the set-up gave them, and what they have been told.
type user struct {
	wire.User
	// number tells apart the users of a run. It is 0 where there is one.
	number int
	// jar is nil for a lone request, after which no cookie matters. shared holds the cookies of the login.
	jar, shared http.CookieJar
	// loggedIn is when the login was made. It is zero where no set-up has once.
	loggedIn time.Time
	// secrets are the values and the cookies that the set-up gave.
	secrets []string
	// heard are the earlier answers, which a server that keeps them may quote.
	heard []string
}

func newJar() http.CookieJar {
	jar, _ := cookiejar.New(nil) // It never fails.
	return jar
}

// startAnew gives the user a start that no cache and no store of threads has seen.
func (c *Client) startAnew(u *user, work suite.Work) {
	*u = user{number: u.number}
	if work.Cache == suite.CacheBust && c.api.SendsCachePrefix() {
		u.CachePrefix = c.prefixes.next()
	}
	if c.session != nil || work.Turns > 1 {
		u.Values, u.jar = map[string]any{suite.PlaceUUID: wire.NewUUID()}, newJar()
	}
}

// inherit gives the user what the login gave.
func (u *user) inherit(login *user) {
	own := u.Values[suite.PlaceUUID]
	maps.Copy(u.Values, login.Values)
	u.Values[suite.PlaceUUID] = own
	u.shared, u.loggedIn = login.jar, login.loggedIn
	u.secrets = slices.Concat(u.secrets, login.secrets)
}

// beginRequest renews {{request_uuid}}.
func (u *user) beginRequest() {
	if u.Values != nil {
		u.Values[suite.PlaceRequestUUID] = wire.NewUUID()
	}
}

// escapedPlaceholder is one as a URL's path has it.
var escapedPlaceholder = regexp.MustCompile(`(?i)%7B%7B(?:%20)*([\w.-]+)(?:%20)*%7D%7D`)

func withPlaceholders(address string) string {
	return escapedPlaceholder.ReplaceAllString(address, "{{$1}}")
}

// inURL is the escape that suits both a path and a query.
func inURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// own returns the user's form of a URL.
func (u *user) own(address *url.URL) (*url.URL, error) {
	if u.Values == nil {
		return address, nil
	}
	return url.Parse(u.Fill(withPlaceholders(address.String()), inURL))
}

// sign adds the user's cookies to a request, and those of the headers whose placeholders have their values by now.
func (u *user) sign(request *http.Request, headers http.Header) {
	for name := range headers {
		if value := u.Fill(headers.Get(name), wire.AsItIs); !suite.Placeholder.MatchString(value) {
			request.Header.Set(name, value)
		}
	}
	for _, cookie := range u.cookies(request.URL) {
		request.AddCookie(cookie)
	}
}

func (u *user) cookies(address *url.URL) (cookies []*http.Cookie) {
	for _, jar := range []http.CookieJar{u.shared, u.jar} {
		if jar != nil {
			cookies = append(cookies, jar.Cookies(address)...)
		}
	}
	return cookies
}

// takeCookies keeps those of a response. One that renews a cookie of the login does so for every user.
func (u *user) takeCookies(address *url.URL, response *http.Response) {
	if u.jar == nil {
		return
	}
	for _, cookie := range response.Cookies() {
		jar := u.jar
		if u.shared != nil && slices.ContainsFunc(u.shared.Cookies(address), func(c *http.Cookie) bool { return c.Name == cookie.Name }) {
			jar = u.shared
		}
		jar.SetCookies(address, []*http.Cookie{cookie})
		u.secrets = append(u.secrets, cookie.Value)
	}
}

// hear notes an answer for the turns that follow.
func (u *user) hear(answer *wire.Answer) {
	content, _, _ := answer.Received()
	u.heard, u.LastResponse = append(u.heard, content), answer.ID
}
