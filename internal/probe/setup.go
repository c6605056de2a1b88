package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// maxKeptBytes holds any token.
const maxKeptBytes = 16 << 10

// A setupFailure is why a user's run could not begin.
type setupFailure struct {
	Failure
	status int
}

// A setupCall is one request of a user's set-up.
type setupCall struct {
	*Client
	user *user
	step suite.Setup
}

// sendSetup sends the requests that have once, or the others.
func (c *Client) sendSetup(ctx context.Context, u *user, once bool) *setupFailure {
	for i, step := range c.session.steps {
		if step.Once != once {
			continue
		}
		call := setupCall{c, u, step}
		if failure := call.send(ctx); failure != nil {
			failure.what = fmt.Sprintf("set-up request %d (%s %s) %s", i+1, step.Method, call.shownURL(), failure.what)
			failure.kind = cmp.Or(failure.kind, ledger.ErrorSetup)
			return failure
		}
	}
	return nil
}

// shownURL leaves the placeholders as they are.
func (s setupCall) shownURL() string {
	path, _, _ := strings.Cut(s.step.URL, "?")
	if address, err := url.Parse(path); err == nil && s.step.IsElsewhere() {
		path = withPlaceholders(safe.URL(address))
	}
	return redact(path, s.secrets, nil)
}

func (s setupCall) send(caller context.Context) *setupFailure {
	ctx, cancel := context.WithTimeout(caller, s.timeout)
	defer cancel()
	request, err := s.request(ctx)
	if err != nil {
		return s.failed(causeRequest, "could not be made ("+s.quote(err.Error())+")", "")
	}
	response, err := s.session.transport.RoundTrip(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxUntimedBytes))
	}
	switch {
	case caller.Err() != nil:
		return &setupFailure{Failure: Failure{kind: ledger.ErrorCanceled, cause: causeCanceled, what: "was canceled"}}
	case errors.Is(err, context.DeadlineExceeded):
		return s.failed(causeTimeout, fmt.Sprintf("timed out after %s", s.timeout), "see the server's log")
	case err != nil:
		failure := s.failed(causeUnreachable, "got no answer ("+s.quote(err.Error())+")", "check that the server is running")
		failure.Err = err
		return failure
	}
	s.user.takeCookies(request.URL, response)
	failure := s.refusal(response, body)
	if failure != nil {
		failure.status = response.StatusCode
		return failure
	}
	return s.keep(request.URL, response, body)
}

// request carries the endpoint's key and headers only to the endpoint's own server.
func (s setupCall) request(ctx context.Context) (*http.Request, error) {
	s.user.beginRequest()
	address, err := s.api.URL.Parse(s.user.Fill(s.step.URL, inURL))
	if err != nil {
		return nil, errors.New("its url is not valid")
	}
	body := s.user.Fill(s.step.Body, bodyEscape(s.step))
	var request *http.Request
	var headers http.Header
	if suite.SameServer(address, s.api.URL) {
		request, err = s.newRequest(ctx, s.step.Method, address, []byte(body))
		headers = s.session.headers
	} else {
		request, err = http.NewRequestWithContext(ctx, s.step.Method, address.String(), strings.NewReader(body))
	}
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", cmp.Or(request.Header.Get("User-Agent"), userAgent))
	switch {
	case body == "":
		request.Header.Del("Content-Type")
	case s.step.HasJSON():
		request.Header.Set("Content-Type", "application/json")
	default:
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	s.user.sign(request, headers)
	for name, value := range s.step.Headers {
		request.Header.Set(name, s.user.Fill(value, wire.AsItIs))
	}
	return request, nil
}

// refusal is nil for a success, and for the redirect with a cookie by which a form says that it has logged in.
func (s setupCall) refusal(response *http.Response, body []byte) *setupFailure {
	status := response.StatusCode
	if status/100 == 2 {
		return nil
	}
	if target, err := response.Location(); err == nil && status/100 == 3 {
		shown := s.quote(safe.URL(target))
		switch {
		case isLoginPage(target):
			return s.failed(causeKey, "was redirected to a login page, "+shown, "check the login in the set-up of "+s.section)
		case len(response.Cookies()) > 0:
			return nil
		}
		return s.failed(causeRequest, "was redirected to "+shown, "if that is the route, put it in the set-up's url")
	}
	answered := fmt.Sprintf("got HTTP %d", status)
	if text := s.quote(wire.ErrorText(body)); text != "" {
		answered += ` ("` + text + `")`
	}
	failure := s.failed(causeRequest, answered, "check its url and body in "+s.section)
	failure.retryAfter = namedWait(response.Header, body)
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		failure.cause, failure.mend = causeKey, "check the credentials that the set-up of "+s.section+" sends"
	case status == http.StatusTooManyRequests:
		failure.kind, failure.cause, failure.mend = ledger.ErrorRateLimited, causeRateLimit, ""
	case status == http.StatusServiceUnavailable:
		failure.cause, failure.mend = causeUnavailable, "see the server's log"
	case status/100 == 5:
		failure.cause, failure.mend = causeServer, "see the server's log"
	}
	return failure
}

// keep quotes nothing of a reply that went well, since that is where the secrets are.
func (s setupCall) keep(address *url.URL, response *http.Response, body []byte) *setupFailure {
	for _, name := range slices.Sorted(maps.Keys(s.step.Keep)) {
		place := s.step.Keep[name]
		value := s.valueAt(place, address, response, body)
		text := fmt.Sprint(value)
		switch {
		case text == "" && strings.Contains(response.Header.Get("Content-Type"), "html"):
			return s.failed(causeRequest, "was answered with a web page, which may be a login page, and not with "+safe.Code(place),
				"check its url, and that an earlier request logs in")
		case text == "":
			return s.failed(causeRequest, "has no text or number at "+safe.Code(place)+" in its reply", "check keep in "+s.section)
		case len(text) > maxKeptBytes || strings.ContainsFunc(text, unicode.IsControl):
			return s.failed(causeRequest, fmt.Sprintf("has a line break or over %d KiB at %s", maxKeptBytes>>10, safe.Code(place)),
				"keep an ID or a token")
		}
		s.user.Values[name], s.user.secrets = value, append(s.user.secrets, text)
	}
	return nil
}

// valueAt returns a string or a json.Number. It is "" where the reply has neither.
func (s setupCall) valueAt(place string, address *url.URL, response *http.Response, body []byte) any {
	if name, isHeader := strings.CutPrefix(place, suite.KeepHeader); isHeader {
		return response.Header.Get(strings.TrimSpace(name))
	}
	if name, isCookie := strings.CutPrefix(place, suite.KeepCookie); isCookie {
		for _, cookie := range s.user.cookies(address) {
			if cookie.Name == strings.TrimSpace(name) {
				return cookie.Value
			}
		}
		return ""
	}
	if !json.Valid(body) {
		return ""
	}
	found := gjson.GetBytes(body, wire.Path(place))
	if found.Type == gjson.Number {
		return json.Number(found.Raw)
	}
	return found.Str
}

func (setupCall) failed(cause cause, what, mend string) *setupFailure {
	return &setupFailure{Failure: Failure{cause: cause, what: what, mend: mend}}
}

// quote hides all that the request sent, since a suite may hold a password as it is.
func (s setupCall) quote(text string) string {
	sent := appendTexts(slices.Collect(maps.Values(s.step.Headers)), gjson.Parse(s.step.Body), false)
	if form, err := url.ParseQuery(s.step.Body); err == nil && !s.step.HasJSON() {
		sent = slices.Concat(append(slices.Collect(maps.Values(form)), sent)...)
	}
	return redact(withoutData(s.masked(text)), slices.Concat(s.allSecrets(), s.user.secrets), sent)
}

var loginPage = regexp.MustCompile(`(?i)(^|[/._-])(log[_-]?[io]n|sign[_-]?in|sso|authorize|auth/error)($|[/._-])`)

func isLoginPage(address *url.URL) bool {
	return loginPage.MatchString(address.Hostname() + address.Path)
}

// explainLogin names a redirect to a login page, and reports whether the target is one.
func (x *exchange) explainLogin(failure *Failure, target *url.URL) bool {
	if !isLoginPage(target) || isLoginPage(x.sent.url) {
		return false
	}
	failure.cause = causeKey
	failure.what = fmt.Sprintf("the endpoint redirects to a login page, %s (HTTP %d)", x.quote(safe.URL(target)), x.row.Status)
	failure.mend = "log in first, with a [[" + strings.Trim(x.section, "[]") + ".setup]]"
	if x.session.hasSetup() {
		failure.mend = "check that the set-up of " + x.section + " logs in"
	}
	return true
}
