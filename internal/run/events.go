package run

import (
	"errors"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/serve"
)

// Why an attempt ends, besides a *probe.StopError.
var (
	ErrDeadline    = errors.New("the deadline came")
	ErrInterrupted = errors.New("interrupted")
)

// Events are what happened while a round was sent, as far as its rows do not tell.
type Events struct {
	// Deadline is the check's, if it ended the first attempt.
	Deadline time.Duration
	// GaveUp says why the first attempt gave up on an endpoint, and SecondStopped why the second one ended early.
	GaveUp, SecondStopped error
	// Death is that of a side which tokenlag started, if one died.
	Death *serve.Death
	// SecondLagged marks a second load test that the sending machine could not keep up with.
	SecondLagged bool
	// Failures are the first few reasons why requests failed, each once.
	Failures []string
	// Remarks are the clients', on a change in the way that they measure.
	Remarks []string
	// NoFingerprints are those that were due, and could not be taken.
	NoFingerprints []Fingerprinting
}

// A Fingerprinting is a step in taking the fingerprint of a model.
type Fingerprinting struct {
	Model string
	Step  FingerprintStep
}

// A FingerprintStep is what happens to a fingerprint.
type FingerprintStep int

// The values of FingerprintStep.
const (
	FingerprintBegun FingerprintStep = iota
	FingerprintRepeated
	FingerprintRefused
	FingerprintOutOfTime
)

// An Attempt is one that is about to be sent.
type Attempt struct {
	Second bool
	URLs   []string
	// Against is the URL of the base, if that is another deployment.
	Against string
	// Requests is the most that it sends, retries aside. It is 0 under load, which has a watcher of its own.
	Requests int
	// UntilSure marks a check side by side, which seldom needs that many.
	UntilSure bool
}

// A Watcher is told how a round is going, one call at a time.
type Watcher interface {
	Start(Attempt)
	Advance(ledger.Row)
	// Failed and Remark are told what joins Events.Failures and Events.Remarks.
	Failed(row ledger.Row, why string)
	Remark(string)
	Finish()
	Fingerprint(Fingerprinting)
}
