package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/serve"
)

// sendServed makes an attempt while the sides run. Its error is a *serve.Death if one of them did not live through it.
func (r *round) sendServed(ctx context.Context, attempt int, suspects []string) error {
	if !r.Settings.TakesTurns() {
		if err := r.sides.Start(ctx); err != nil {
			return notStarted(err)
		}
	}
	if r.Around != nil {
		after, err := r.Around(ctx, r.sides.OnHead)
		if err != nil {
			return err
		}
		defer after()
	}
	err := r.sender.send(ctx, attempt, suspects)
	if clash := r.sides.Clash(); clash != nil {
		return clash
	}
	death, died := errors.AsType[*serve.Death](err)
	if !died {
		death = r.sides.Died(ctx)
	}
	if death == nil || len(r.rows) == 0 {
		return err
	}
	r.events.Death = death
	return cmp.Or(r.markDeath(death, attempt), error(death))
}

// errStartOutOfTime is no ErrDeadline, since there is nothing to judge.
var errStartOutOfTime = errors.New("the deadline came while the app was being built or started: raise the deadline")

func notStarted(err error) error {
	if errors.Is(err, ErrDeadline) {
		return errStartOutOfTime
	}
	return err
}

// checkAlive ends an attempt at the first request that fails because a side has died.
func (r *round) checkAlive(ctx context.Context, row ledger.Row) error {
	if row.OK {
		return nil
	}
	if death := r.sides.Died(ctx); death != nil {
		return death
	}
	return nil
}

// markDeath adds a row for a request that was never sent, so that the ledger gets the same verdict.
func (r *round) markDeath(death *serve.Death, attempt int) error {
	last := r.rows[len(r.rows)-1]
	row := ledger.Row{
		V: ledger.Version, Round: last.Round, Tag: last.Tag, Time: time.Now().UTC(), Probe: last.Probe, Endpoint: last.Endpoint,
		Cold: true, Attempt: attempt, Load: last.Load, Error: ledger.ErrorCanceled, Stopped: ledger.StoppedDied,
	}
	if r.Settings.TwoServers() {
		row.Arm = death.Arm
	}
	return r.keep(row)
}

// closeSides tells of what could not be cleaned up, which changes no verdict.
func (r *round) closeSides() {
	if err := r.sides.Close(); err != nil {
		r.Serving.Say("warning: " + err.Error())
	}
}
