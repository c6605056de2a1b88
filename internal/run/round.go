package run

import (
	"errors"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/serve"
)

// A round is one under way. It gathers the rows of its attempts, whichever sender makes them.
type round struct {
	Loop
	plan   probe.SuitePlan
	sides  *serve.Sides
	sender sender
	events Events
	report gate.Report

	rows []ledger.Row
	// staged counts the rows that have been given their stages.
	staged int
	// out is nil without a ledger. It has been given the first written rows, and takes no more after writeErr.
	out      *ledger.Writer
	written  int
	writeErr error
}

func (l Loop) open(stopsEarly bool) (*round, error) {
	if l.Settings.Choices.Load {
		return l.openLoad()
	}
	r, err := l.connect()
	if err != nil {
		return nil, err
	}
	sender := &runs{round: r}
	if stopsEarly {
		r.plan.Pairs = l.Settings.Gate.MostPairs()
		sender.stopper = newStopper(l.Judge, r.plan, l.Settings.Gate.MinRuns)
	}
	r.sender = sender
	return r, nil
}

// connect returns a round with its sides, its clients and its ledger. Nothing is started or sent yet.
func (l Loop) connect(options ...probe.Option) (*round, error) {
	r := &round{Loop: l}
	r.ClientOptions = slices.Concat(l.ClientOptions, options)
	var err error
	if r.sides, r.Settings, err = serve.Open(l.Settings, l.Serving); err != nil {
		return nil, err
	}
	r.ClientOptions = append(r.ClientOptions, probe.WithUpstreams(r.sides.Upstream), probe.WithMask(r.sides.Mask))
	r.plan, err = probe.NewPlan(r.Settings, r.ClientOptions...)
	if err == nil && l.Out != "" {
		r.out, err = ledger.OpenWriter(l.Out)
	}
	if err != nil {
		r.closeSides()
		return nil, err
	}
	r.plan.RoundID = ledger.NewRoundID(time.Now())
	return r, nil
}

// close ends a round whose sending ended with err.
func (r *round) close(err error) (Result, error) {
	r.plan.Close()
	r.closeSides()
	if r.out != nil {
		err = errors.Join(err, r.out.Close())
	}
	return Result{Round: r.sent(), Report: r.report, URLs: r.plan.URLs(), Events: r.events}, err
}

func (r *round) keep(row ledger.Row) error {
	r.rows = append(r.rows, row)
	return r.writeUpTo(len(r.rows))
}

// writeUpTo appends to the ledger those of the first count rows that it lacks.
func (r *round) writeUpTo(count int) error {
	if r.AwaitsTraces {
		count = min(count, r.staged)
	}
	for ; r.out != nil && r.writeErr == nil && r.written < count; r.written++ {
		r.writeErr = r.out.Append(r.rows[r.written])
	}
	return r.writeErr
}

// mostFailures bounds the reasons that are kept, since a server may word each one anew.
const mostFailures = 3

// addFailure reports whether the reason was new, and was kept.
func (r *round) addFailure(why string) bool {
	if slices.Contains(r.events.Failures, why) || len(r.events.Failures) == mostFailures {
		return false
	}
	r.events.Failures = append(r.events.Failures, why)
	return true
}

// sent returns the rows so far as a round.
func (r *round) sent() ledger.Round {
	if len(r.rows) == 0 {
		return ledger.Round{ID: r.plan.RoundID, Tag: r.plan.Tag}
	}
	return ledger.Rounds(r.rows)[0]
}
