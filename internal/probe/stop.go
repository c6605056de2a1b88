package probe

import (
	"fmt"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/setting"
)

// A round stops after this many failures in a row. One failure proves nothing:
// an endpoint that fails now and then is a regression, and the gate must see it.
const (
	// Before the probe's first answer. Run 0 is sent again until then.
	refusalsToStop = 2
	emptiesToStop  = 5
	// Before the round's first answer.
	unreachableToStop = 3
	failuresToStop    = 6
	// At any time: each timeout costs its whole length, and a key that has expired stays so.
	timeoutsToStop    = 10
	keyRefusalsToStop = 3
)

// The bounds on waiting for a rate limit, or for a server to come up.
const (
	firstBackoff = 500 * time.Millisecond
	// Most limits count by the minute, so a run is given up only after a longer wait, and after this many tries.
	limitWindow  = 61 * time.Second
	leastTries   = 3
	maxWait      = 90 * time.Second
	maxRoundWait = 30 * time.Minute
	// maxUnavailable is the wait for a 503 that does not say that it will pass. One that does gets the suite's timeout.
	maxUnavailable = 30 * time.Second
	maxLoadingPoll = 4 * time.Second
)

// A StopError says why a round gave up on an endpoint, and what mends it.
type StopError struct {
	message  string
	loopback bool
	last     ReasonError
}

// A ReasonError is why a request failed, as Plan.Explain is told it.
type ReasonError string

func (e ReasonError) Error() string { return string(e) }

// Unwrap returns why the last request failed, which the message includes.
func (e *StopError) Unwrap() error { return e.last }

func (e *StopError) Error() string { return e.message }

// Loopback reports whether the round stopped because nothing answered on this machine's own address.
func (e *StopError) Loopback() bool { return e.loopback }

// An arm follows how one endpoint fares in a round, and decides when to retry and when to give up.
type arm struct {
	client          *Client
	name            ledger.Arm
	needsEveryProbe bool
	// moreTimeouts lets probes that share a run of timeouts each see enough of it for a verdict.
	moreTimeouts int

	answered bool
	last     *Failure
	// failures counts those in a row, and alike those of them that end with the same cause.
	failures, alike int
	roundWaited     time.Duration
	// timeouts counts, by probe, those in a row.
	timeouts map[string]int

	tries
}

// tries is what an arm knows of the run under way.
type tries struct {
	probe           string
	run             int
	retries, resent int
	waited          time.Duration
}

func (a *arm) begin(probe string, run int) {
	if probe != a.probe && run%runsPerDigest <= 1 {
		a.client.digest.forget()
	}
	if run == 0 {
		a.alike = 0
	}
	a.tries = tries{probe: probe, run: run}
}

// resends reports whether a request is to be sent again as if it had never been.
func (a *arm) resends(failure *Failure) bool {
	if failure == nil || !failure.NotTakenUp() || a.resent == MaxResends {
		return false
	}
	a.resent++
	return true
}

func (a *arm) noteAnswer() { a.answered, a.failures, a.alike, a.timeouts[a.probe] = true, 0, 0, 0 }

// observe takes the failure of a request. It says to send the run again after a wait, to go on, or to stop.
func (a *arm) observe(failure *Failure) (retry bool, wait time.Duration, stop error) {
	switch {
	case failure.cause == causeAdapted:
		return true, 0, nil
	case failure.cause == causeRateLimit:
		return a.waitForLimit(failure)
	// Once the endpoint has answered, a 503 is a failure that its users would see too.
	case (failure.cause == causeLoading || failure.cause == causeUnavailable) && !a.answered && a.run == 0:
		return a.waitForStart(failure)
	}
	if a.last == nil || a.last.cause != failure.cause {
		a.alike = 0
	}
	a.last, a.failures, a.alike = failure, a.failures+1, a.alike+1
	if failure.cause == causeTimeout {
		a.timeouts[a.probe]++
	}
	if a.hopeless() {
		return false, 0, a.giveUp()
	}
	return a.repeatsRunZero(), 0, nil
}

// repeatsRunZero reports whether the last failure leaves in doubt that the probe can work at all.
func (a *arm) repeatsRunZero() bool {
	cause := a.last.cause
	return a.run == 0 && (cause == causeRequest || cause == causeKey || cause == causeEmpty || a.needsEveryProbe)
}

func (a *arm) hopeless() bool {
	if a.failures >= failuresToStop && (!a.answered || a.repeatsRunZero()) {
		return true
	}
	switch a.last.cause {
	case causeRequest:
		return a.run == 0 && a.alike >= refusalsToStop
	case causeKey:
		return a.run == 0 && a.alike >= refusalsToStop || a.alike >= keyRefusalsToStop
	case causeEmpty:
		return a.run == 0 && a.alike >= emptiesToStop
	case causeUnreachable:
		return !a.answered && a.alike >= unreachableToStop || a.alike >= timeoutsToStop && a.last.timedOut()
	case causeTimeout:
		return a.alike >= timeoutsToStop+a.moreTimeouts
	default:
		return false
	}
}

// hangs is nil unless the probe under way keeps timing out, whatever the others do.
func (a *arm) hangs() error {
	if a.timeouts[a.probe] < timeoutsToStop {
		return nil
	}
	return a.stop(a.last, fmt.Sprintf("stopped after %d failed requests in a row: %s", a.timeouts[a.probe], a.last))
}

func (a *arm) giveUp() error {
	if a.answered && a.last.cause == causeKey && a.run > 0 {
		return a.stop(a.last, "stopped because the key stopped working during the round: "+a.last.String())
	}
	return a.stop(a.last, fmt.Sprintf("stopped after %d failed requests in a row: %s", a.failures, a.last))
}

// backOff returns the wait that the server asked for. If that was none or did not help, it doubles each time up to most.
func (a *arm) backOff(failure *Failure, most time.Duration) time.Duration {
	const doublings = 10 // Past any most, and far from an overflow.
	wait := failure.retryAfter
	if wait == 0 || a.retries > 0 {
		wait = max(wait, min(most, firstBackoff<<min(a.retries, doublings)))
	}
	a.retries, a.waited, a.roundWaited = a.retries+1, a.waited+wait, a.roundWaited+wait
	return wait
}

func (a *arm) waitForLimit(failure *Failure) (retry bool, wait time.Duration, stop error) {
	waited := a.waited
	var why string
	wait = a.backOff(failure, limitWindow)
	switch {
	case wait > maxWait:
		why = fmt.Sprintf("the endpoint asks for a wait of %s", wait.Round(time.Second))
	case waited >= limitWindow && a.retries >= leastTries:
		why = fmt.Sprintf("one run was turned away %d times in %s", a.retries, waited.Round(time.Second))
	case a.roundWaited > maxRoundWait:
		why = fmt.Sprintf("the waits add up to over %s", maxRoundWait)
	default:
		return true, wait, nil
	}
	return false, 0, a.stop(failure, fmt.Sprintf("stopped because %s: %s; run again later, lower %s, "+
		"or put your limit in %s, as in requests_per_minute = 10",
		why, failure, a.client.origin.place.Spell(setting.Runs), a.client.section))
}

func (a *arm) waitForStart(failure *Failure) (retry bool, wait time.Duration, stop error) {
	patience, mend := min(maxUnavailable, a.client.timeout), ""
	if failure.cause == causeLoading {
		patience, mend = a.client.timeout, "; if it takes longer to start, raise timeout in "+a.client.section
	}
	left := patience - a.waited
	if left <= 0 {
		return false, 0, a.stop(failure, fmt.Sprintf("stopped after a wait of %s: %s%s", patience, failure, mend))
	}
	failure.mend = fmt.Sprintf("waiting up to %s for it to start", patience)
	return true, min(left, a.backOff(failure, maxLoadingPoll)), nil
}

// end reports a round that was too short to stop early and still measured nothing, or whose key expired in its last runs.
func (a *arm) end() error {
	switch {
	case a.failures == 0:
		return nil
	case !a.answered:
		return a.stop(a.last, "got no answer: "+a.last.String())
	case a.last.cause == causeKey && a.alike > 1:
		return a.giveUp()
	}
	return nil
}

func (a *arm) stop(failure *Failure, message string) error {
	subject := fmt.Sprintf("probe %q", a.probe)
	if a.name != "" {
		subject += " on the " + string(a.name)
	}
	return &StopError{
		message:  subject + " " + message,
		last:     ReasonError(failure.String()),
		loopback: failure.cause == causeUnreachable && a.client.local,
	}
}
