// Package run is the one loop that sends a round: it foresees whether sending is of any use, sends,
// asks the judge, and sends the suspects again. It decides no verdict, and its reader words what happened.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/serve"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Loop sends rounds of a suite.
type Loop struct {
	Settings suite.Settings
	// Judge gives the gate's report. It is asked one question at a time.
	Judge func(Question) gate.Report
	// Out, when given, is the ledger that each request is appended to as it completes.
	Out string
	// AddStages, unless nil, completes the rows of each attempt before they are judged. With AwaitsTraces, the ledger waits for that too.
	AddStages     func(context.Context, []ledger.Row) error
	AwaitsTraces  bool
	ClientOptions []probe.Option
	Watcher       Watcher
	LoadWatcher   loadtest.Watcher
	Serving       serve.Options
	Around        Around
}

// An Around that is not nil is called before each attempt, and what it returns after it. A served app runs at both
// times, and onHead fills in its {{port}}.
type Around = func(ctx context.Context, onHead func(string) string) (after func(), err error)

// A Question is what the judge is asked about.
type Question struct {
	Round ledger.Round
	// Probes are those of the round to judge, and AlphaShare is the part of the check's alpha that they get.
	Probes     []string
	AlphaShare float64
	// Planned replaces Probes before anything is sent. Each has only its name and its request.
	Planned []gate.Probe
}

// A Result is a round that was sent.
type Result struct {
	Round ledger.Round
	// Report is the judge's last, on a round that was checked.
	Report gate.Report
	// URLs are those of the head's endpoints, without secrets.
	URLs   []string
	Events Events
}

// A sender is one way to send the attempts of a round.
type sender interface {
	// send makes one attempt. A second one is given the suspects, by the names that the judge knows.
	// With ErrDeadline or a *probe.StopError, what it sent can still be judged.
	send(ctx context.Context, attempt int, suspects []string) error
	// nameOf returns the name under which the judge knows a probe.
	nameOf(probe string) string
	// needsBaseline is false if the round tells something even where the baseline has nothing to compare it with.
	needsBaseline() bool
}

// Measure sends every run of one attempt. After an error it also returns the rows that it got.
// With needsEveryProbe it gives up at a probe that does not work at all.
func (l Loop) Measure(ctx context.Context, needsEveryProbe bool) (Result, error) {
	r, err := l.open(false)
	if err != nil {
		return Result{}, err
	}
	r.plan.NeedsEveryProbe = needsEveryProbe
	return r.close(r.send(ctx, 0, nil))
}

// Check sends as much as a verdict takes. An error leaves no verdict, unless it is Events.GaveUp.
func (l Loop) Check(ctx context.Context) (Result, error) {
	r, err := l.open(true)
	if err != nil {
		return Result{}, err
	}
	if deadline := l.Settings.Gate.Deadline; deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, deadline, ErrDeadline)
		defer cancel()
	}
	return r.close(r.check(ctx))
}

func (r *round) check(ctx context.Context) error {
	if r.isPointless() {
		return nil
	}
	switch err := r.send(ctx, 0, nil); {
	case errors.Is(err, ErrDeadline):
		r.events.Deadline = r.Settings.Gate.Deadline
	case errors.As(err, new(*serve.Death)):
	case errors.As(err, new(*probe.StopError)):
		r.events.GaveUp = err
	case err != nil:
		return err
	}
	r.judgeAll()
	if !r.report.NeedsSecondAttempt() || r.events.Deadline > 0 || r.events.Death != nil {
		return r.events.GaveUp
	}
	r.events.SecondStopped = r.send(ctx, ledger.ConfirmationAttempt, r.report.Suspects())
	r.judgeAll()
	return r.writeErr
}

func (r *round) send(ctx context.Context, attempt int, suspects []string) error {
	first := len(r.rows)
	err := r.sendServed(ctx, attempt, suspects)
	err = cmp.Or(err, r.addStages(ctx, first))
	switch {
	case err == nil || ctx.Err() == nil || pastDeadline(ctx):
		return err
	case attempt == ledger.ConfirmationAttempt, len(r.rows) == 0:
		return ErrInterrupted
	default:
		return fmt.Errorf("%w after %d requests; an unfinished round is never judged or recorded", ErrInterrupted, len(r.rows))
	}
}

func (r *round) judgeAll() {
	sent := r.sent()
	r.report = r.Judge(Question{Round: sent, Probes: sent.Probes(), AlphaShare: 1})
}

// isPointless spares the tokens of a round that nothing could be compared with, and that nobody would keep.
func (r *round) isPointless() bool {
	if r.out != nil || r.Settings.Budget != nil || !r.sender.needsBaseline() {
		return false
	}
	question := Question{Round: r.sent(), AlphaShare: 1}
	for _, p := range r.plan.Probes {
		name := r.sender.nameOf(p.Name)
		planned := gate.Probe{Name: name, Tag: r.plan.Tag, Key: name, Current: gate.Round{Request: RequestOf(p)}}
		question.Planned = append(question.Planned, planned)
	}
	r.report = r.Judge(question)
	return !slices.ContainsFunc(r.report.Probes, func(p gate.ProbeResult) bool {
		return p.Reason != gate.ReasonNoBaseline && p.Reason != gate.ReasonRequestChanged
	})
}

// RequestOf returns what the probe's rows will say that it asks for.
func RequestOf(p suite.Probe) gate.Request {
	work := p.Work()
	return gate.Request{PromptSHA: work.PromptSHA(), RequestSHA: work.RequestSHA(), MaxTokens: work.MaxTokens}
}
