package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/probe/wire"
)

// A Failure explains a failed row. Its text is one line, with no key and no prompt.
type Failure struct {
	// Err is the network's error, where there was one.
	Err error

	kind  ledger.ErrorKind
	cause cause
	// what happened, and what the user can do about it.
	what, mend string
	// retryAfter is the wait that the server asked for, or 0.
	retryAfter time.Duration
}

// A cause says whether sending the request again can help.
type cause int

const (
	// causeServer may pass, and is the gate's to judge.
	causeServer cause = iota
	causeTimeout
	causeUnreachable
	// causeRequest is a wrong URL, model or field.
	causeRequest
	// causeKey is a key that is wrong, has expired or has no credit left.
	causeKey
	// causeEmpty is an answer with no content.
	causeEmpty
	causeRateLimit
	// causeUnavailable is a 503 or an overload, and causeLoading an error that says that the model will be ready.
	causeUnavailable
	causeLoading
	causeNotTakenUp
	// causeStale is a kept connection that seems to have closed as the request was sent.
	causeStale
	// causeAdapted is a refusal that the client has since learnt to avoid.
	causeAdapted
	causeCanceled
)

// String says what happened and, where it is known, what mends it.
func (f *Failure) String() string {
	if f.mend == "" {
		return f.what
	}
	return f.what + "; " + f.mend
}

// Misconfigured reports whether the failure points to a wrong key, URL, model or request.
func (f *Failure) Misconfigured() bool {
	return f.cause == causeRequest || f.cause == causeKey || f.cause == causeUnreachable
}

// Adapted reports whether the client has changed its requests to avoid this failure,
// so that the next one may succeed.
func (f *Failure) Adapted() bool { return f.cause == causeAdapted }

// NotTakenUp reports whether the server never began on the request. The caller may then
// make its row a ledger.ErrorResent and send it again, up to MaxResends times.
func (f *Failure) NotTakenUp() bool { return f.cause == causeNotTakenUp || f.cause == causeStale }

// interruption is nil unless the caller or a time limit ended the request.
func (x *exchange) interruption() *Failure {
	switch err := context.Cause(x.ctx); {
	case err == nil:
		return nil
	case errors.Is(err, errTimeout):
		return &Failure{
			kind: ledger.ErrorTimeout, cause: causeTimeout,
			what: fmt.Sprintf("the request timed out after %s", x.timeout),
			mend: "if answers may take longer, raise timeout in " + x.section,
		}
	case errors.Is(err, errIdle):
		return &Failure{
			kind: ledger.ErrorIdle, cause: causeTimeout,
			what: fmt.Sprintf("the stream was silent for %s", x.idle),
			mend: "if the model may pause that long, raise idle_timeout in " + x.section,
		}
	default:
		return &Failure{kind: ledger.ErrorCanceled, cause: causeCanceled, what: "the request was canceled", Err: err}
	}
}

func (x *exchange) transportFailure(err error, connected bool) *Failure {
	interrupted := x.interruption()
	if interrupted != nil && (connected || interrupted.cause == causeCanceled) {
		return interrupted
	}
	if refused := x.certificateFailure(ledger.ErrorConnect, err.Error()); refused != nil {
		return refused
	}
	failure := &Failure{kind: ledger.ErrorConnect, Err: err}
	if connected {
		failure.what = fmt.Sprintf("%s closed the connection without an HTTP response (%s)", x.URL(), x.quote(err.Error()))
		failure.mend = "check the server's log and " + x.urlSetting()
		failure.cause = x.whyUnanswered(err)
		if failure.NotTakenUp() {
			x.Close() // The other kept connections are as old, and the next try needs a new one.
		}
		return failure
	}
	reason, mend := x.whyUnreachable(err)
	failure.cause, failure.what, failure.mend = causeUnreachable, fmt.Sprintf("cannot reach %s: %s", x.URL(), reason), mend
	return failure
}

func (x *exchange) whyUnreachable(err error) (reason, mend string) {
	operation, isNetwork := errors.AsType[*net.OpError](err)
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	certificate, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	mend = "check that the server is running, and " + x.urlSetting()
	switch {
	case isNetwork && operation.Op == "proxyconnect":
		return "the proxy did not answer (" + x.hideSecrets(operation.Err.Error()) + ")", "check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
	case isLookup:
		return "its host name does not resolve (" + lookup.Err + ")", "check " + x.urlSetting()
	case isCertificate:
		return "its certificate is not trusted (" + x.hideSecrets(certificate.Err.Error()) + ")", "for a private CA, set ca_file in " + x.section
	case isNotTLS:
		return "it does not speak TLS", "try http:// in " + x.urlSetting()
	case x.ctx.Err() != nil:
		return fmt.Sprintf("no connection within %s", x.timeout), mend
	case isNetwork:
		return x.hideSecrets(operation.Err.Error()), mend
	default:
		return x.hideSecrets(err.Error()), mend
	}
}

func (x *exchange) streamFailure(found *wire.Failure) *Failure {
	if found == nil {
		return nil
	}
	failure := &Failure{kind: ledger.ErrorKind(found.Kind), what: found.Reason + x.serverSays(found.ServerText)}
	switch {
	case found.NotAStream && !x.api.Streams():
		failure.cause, failure.mend = causeRequest, "check protocol and "+x.urlSetting()
	case found.NotAStream:
		failure.cause, failure.mend = causeRequest, "check that "+x.URL()+" streams, and protocol and "+x.urlSetting()+
			"; for one that answers all at once, put stream = false in "+x.section
	case found.Kind == wire.KindRateLimited:
		failure.cause, failure.retryAfter = causeRateLimit, namedWait(nil, append(found.Report, found.ServerText...))
	case found.Kind == wire.KindOverloaded:
		failure.cause = causeUnavailable
	case wire.IsRefusal(found.ServerText) && len(x.answer.Arrivals) == 0 && x.adapt(failure, found.ServerText):
		failure.what += x.serverSays(found.ServerText)
	}
	return failure
}

func (x *exchange) emptyFailure() *Failure {
	failure := &Failure{kind: ledger.ErrorEmpty, cause: causeEmpty, what: "the stream ended with no content"}
	switch {
	case x.answer.HitLimit:
		failure.what += fmt.Sprintf(": hidden reasoning used up max_tokens (%d)", x.work.MaxTokens)
		if x.answer.ReasoningTokens.Value == 0 && len(x.work.Tools) > 0 {
			failure.what += ", or a tool call that the server held back did"
		}
		failure.mend = x.raiseLimit() + ", or ask for less reasoning through extra_body"
	case x.api.Protocol.Name == protocol.Custom && !x.api.Streams():
		failure.what, failure.mend = "the reply has no answer", "see the server's log, and check content_path in "+x.section
	case x.api.Protocol.Name == protocol.Custom:
		failure.mend = "check content_path, content_event and format in " + x.section
	default:
		failure.mend = "check that the model answers this prompt, and protocol in " + x.section
	}
	return failure
}

// serverSays quotes a server's message as the end of a sentence.
func (x *exchange) serverSays(text string) string {
	if text = x.quote(text); text == "" {
		return ""
	}
	return ` ("` + text + `")`
}

// timedOut reports whether a connection attempt was left unanswered, as opposed to refused.
func (f *Failure) timedOut() bool {
	network, isNetwork := errors.AsType[net.Error](f.Err)
	return isNetwork && network.Timeout() || errors.Is(f.Err, errTimeout)
}
