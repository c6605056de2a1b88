package probe

import (
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// A round stops after this many failures in a row. One failure proves nothing:
// an endpoint that fails now and then is a regression, and the gate must see it.
const (
	// Before the probe's first answer.
	refusalsToStop = 2
	emptiesToStop  = 5
	// Before the round's first answer.
	unreachableToStop = 3
	failuresToStop    = 6
	// At any time, since each costs a whole timeout.
	timeoutsToStop = 10
)

// The bounds on waiting for a rate limit.
const (
	maxRetries   = 5
	firstBackoff = 500 * time.Millisecond
	maxWait      = 60 * time.Second
	maxRunWait   = 2 * time.Minute
	maxRoundWait = 15 * time.Minute
)

// A StopError says why a round gave up on an endpoint, and what mends it.
type StopError struct {
	// Kind is that of the last row.
	Kind ledger.ErrorKind

	message  string
	loopback bool
}

func (e *StopError) Error() string { return e.message }

// Loopback reports whether the round stopped because nothing answered on this machine's own address.
func (e *StopError) Loopback() bool { return e.loopback }

// An arm follows how one endpoint fares in a round, and decides when to retry and when to give up.
type arm struct {
	client *Client
	name   ledger.Arm
	probe  string

	answered, probeAnswered bool
	last                    *Failure
	// failures counts those in a row, and alike those of them that end with the same cause.
	failures, alike int

	retries                int
	runWaited, roundWaited time.Duration
}

func (a *arm) begin(probe string) {
	a.probe, a.probeAnswered, a.alike = probe, false, 0
	a.client.digest.forget()
}

// observe takes the outcome of a request. It says to send the run again after a wait, to go on, or to stop.
func (a *arm) observe(failure *Failure) (retry bool, wait time.Duration, stop error) {
	switch {
	case failure == nil:
		a.answered, a.probeAnswered, a.failures, a.alike = true, true, 0, 0
	case failure.cause == causeAdapted:
		return true, 0, nil
	case failure.cause == causeRateLimit:
		return a.backOff(failure)
	default:
		if a.last == nil || a.last.cause != failure.cause {
			a.alike = 0
		}
		a.last, a.failures, a.alike = failure, a.failures+1, a.alike+1
		if a.hopeless() {
			stop = a.stop(failure, fmt.Sprintf("stopped after %d failed requests in a row: %s", a.failures, failure))
		}
	}
	a.retries, a.runWaited = 0, 0
	return false, 0, stop
}

func (a *arm) hopeless() bool {
	if !a.answered && a.failures >= failuresToStop {
		return true
	}
	switch a.last.cause {
	case causeRequest:
		return !a.probeAnswered && a.alike >= refusalsToStop
	case causeEmpty:
		return !a.probeAnswered && a.alike >= emptiesToStop
	case causeUnreachable:
		return !a.answered && a.alike >= unreachableToStop || a.alike >= timeoutsToStop && a.last.timedOut()
	case causeTimeout:
		return a.alike >= timeoutsToStop
	default:
		return false
	}
}

func (a *arm) backOff(failure *Failure) (retry bool, wait time.Duration, stop error) {
	wait = firstBackoff << a.retries
	if failure.retryAfter != nil {
		wait = *failure.retryAfter
	}
	a.retries, a.runWaited, a.roundWaited = a.retries+1, a.runWaited+wait, a.roundWaited+wait
	var why string
	switch {
	case wait > maxWait:
		why = fmt.Sprintf("the endpoint asks for a wait of %s", wait.Round(time.Second))
	case a.retries > maxRetries, a.runWaited > maxRunWait:
		why = fmt.Sprintf("one run was turned away %d times", a.retries)
	case a.roundWaited > maxRoundWait:
		why = fmt.Sprintf("the waits add up to over %s", maxRoundWait)
	default:
		return true, wait, nil
	}
	return false, 0, a.stop(failure, fmt.Sprintf("stopped because %s: %s; run again later, or with fewer --runs", why, failure))
}

// neverAnswered reports a round that was too short to stop early and still measured nothing.
func (a *arm) neverAnswered() error {
	if a.answered || a.last == nil {
		return nil
	}
	return a.stop(a.last, "got no answer: "+a.last.String())
}

func (a *arm) stop(failure *Failure, message string) error {
	subject := fmt.Sprintf("probe %q", a.probe)
	if a.name != "" {
		subject += " on the " + string(a.name)
	}
	return &StopError{
		Kind:     failure.kind,
		message:  subject + " " + message,
		loopback: failure.cause == causeUnreachable && isLoopback(a.client.api.URL.Hostname()),
	}
}

func isLoopback(host string) bool {
	address := net.ParseIP(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || address.IsLoopback() || address.IsUnspecified()
}
