package probe

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const (
	maxRedirects = 3

	// The status is the result, so the body of an error is not worth a long wait.
	errorBodyTime  = 2 * time.Second
	errorBodyBytes = 64 << 10
)

var (
	blamesKey   = regexp.MustCompile(`(?i)api.?key|unauthenticated|unauthorized|(token|credential).*expired|expired.?(token|credential)`)
	saysLoading = regexp.MustCompile(`(?i)\bloading\b|being loaded|warming|starting|initiali[sz]ing|not (yet )?ready|scaling|cold start`)
	blamesModel = regexp.MustCompile(`(?i)(model|deployment).*(not found|not exist|is invalid)|(invalid|unknown|no such|not a valid) model`)
	// Waiting does not mend an empty account, though it comes as a 429.
	outOfCredit = regexp.MustCompile(`"insufficient_quota"`)
)

func (x *exchange) statusFailure(response *http.Response) *Failure {
	x.row.Status = response.StatusCode
	body := x.readErrorBody(response)
	if refused := x.certificateFailure(ledger.ErrorHTTP, string(body)); refused != nil && response.StatusCode == http.StatusBadRequest {
		return refused
	}
	text, status := wire.ErrorText(body), response.StatusCode
	answered := fmt.Sprintf("HTTP %d%s", status, x.serverSays(text))
	failure := &Failure{kind: ledger.ErrorHTTP, cause: causeRequest, retryAfter: namedWait(response.Header, body)}
	switch {
	case status == http.StatusTooManyRequests && outOfCredit.Match(body):
		failure.kind = ledger.ErrorRateLimited
		fallthrough
	case status == http.StatusPaymentRequired:
		failure.cause, failure.what = causeKey, "the account has no quota left: "+answered
		failure.mend = "check the billing of the key in " + x.keySource
	case x.isOverloaded(body):
		failure.kind, failure.cause, failure.what = ledger.ErrorOverloaded, causeUnavailable, "the server is overloaded: "+answered
	case x.row.RateLimited():
		failure.kind, failure.cause, failure.what = ledger.ErrorRateLimited, causeRateLimit, "rate limited: "+answered
	case status/100 == 3:
		x.explainRedirect(failure, response)
	case status/100 != 4, status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusFailedDependency:
		x.explainFault(failure, status, wire.Complaint(body))
		failure.what += ": " + answered
	default:
		x.explainRefusal(failure, status, wire.Complaint(body))
		x.renewKey(failure, response, body)
		failure.what += ": " + answered
	}
	return failure
}

// isOverloaded tells a server that has no room from a quota that is used up. Some say either with a 429.
func (x *exchange) isOverloaded(body []byte) bool {
	return x.row.TurnedAway() && (!x.row.RateLimited() || wire.SaysOverloaded(string(body)))
}

func (x *exchange) readErrorBody(response *http.Response) []byte {
	limit := time.AfterFunc(errorBodyTime, func() { x.cancel(errIdle) })
	defer limit.Stop()
	reader, err := decompressed(response.Body, response.Header.Get("Content-Encoding"))
	if err != nil {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(reader, errorBodyBytes)) // Any part of it may help.
	return body
}

func (x *exchange) explainFault(failure *Failure, status int, complaint string) {
	failure.cause, failure.what, failure.mend = causeServer, "the server failed", "see its log or status page"
	switch unavailable := status == http.StatusServiceUnavailable; {
	case unavailable && (failure.retryAfter > 0 || saysLoading.MatchString(complaint)):
		failure.cause, failure.what, failure.mend = causeLoading, "the server is not ready", ""
	case unavailable:
		failure.cause = causeUnavailable
	case wire.IsRefusal(complaint) && !x.adapt(failure, complaint): // Gateways pass a refusal on as their own fault.
		failure.mend = cmp.Or(x.lineToMend(complaint), failure.mend)
	}
}

func (x *exchange) explainRefusal(failure *Failure, status int, complaint string) {
	switch line := x.lineToMend(complaint); {
	case x.adapt(failure, complaint), x.leaveMissingRoute(failure, complaint):
	case status == http.StatusProxyAuthRequired:
		failure.what, failure.mend = "the proxy asks for credentials", "check HTTPS_PROXY and HTTP_PROXY"
	case status == http.StatusUnauthorized, status == http.StatusForbidden, blamesKey.MatchString(complaint):
		failure.cause = causeKey
		failure.what, failure.mend = "the endpoint refused the key", "check the API key in "+x.keySource
		if x.session.hasSetup() {
			failure.what, failure.mend = "the endpoint refused the login", "check that the set-up of "+x.section+" logs in"
		} else if len(x.secrets) == 0 && x.renewable == nil {
			failure.what, failure.mend = "the endpoint wants a key and none was sent", "put the API key in "+x.keySource
		}
	case blamesModel.MatchString(complaint):
		failure.what, failure.mend = fmt.Sprintf("the endpoint does not serve the model %q", x.api.Model), "check "+x.modelSetting()
	case line != "":
		failure.what, failure.mend = "the endpoint refused the request", line
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		failure.what = fmt.Sprintf("%s is not an endpoint of the %s protocol, or lacks the model", x.URL(), x.api.Protocol.Name)
		failure.mend = "check " + x.urlSetting() + " and " + x.modelSetting()
	default:
		failure.what, failure.mend = "the endpoint refused the request", "check "+x.section+" and "+x.probeInSuite()
	}
}

// explainRedirect never follows one: the hop would be timed as the model, and it might
// take the key elsewhere. Later requests go straight to a new path on the same server.
func (x *exchange) explainRedirect(failure *Failure, response *http.Response) {
	status := response.StatusCode
	target, err := response.Location()
	if err != nil {
		failure.what, failure.mend = fmt.Sprintf("the endpoint answered HTTP %d with no valid Location", status), "check "+x.urlSetting()
		return
	}
	if x.explainLogin(failure, target) {
		return
	}
	failure.what = fmt.Sprintf("the endpoint redirects to %s (HTTP %d)", x.quote(safe.URL(target, x.allSecrets()...)), status)
	keepsPost := status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	sameServer := target.Scheme == x.sent.url.Scheme && strings.EqualFold(target.Host, x.sent.url.Host)
	oneUsers := suite.Placeholder.MatchString(withPlaceholders(x.sent.url.String()))
	if !keepsPost || !sameServer || oneUsers || x.sent.redirects >= maxRedirects {
		failure.mend = "the key was not sent there; if that is the endpoint, put it in " + x.urlSetting()
		return
	}
	x.reroute(x.sent, x.sent.redirected(x.work, target))
	failure.cause, failure.mend = causeAdapted, "going on with that URL"
}
