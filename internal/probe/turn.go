package probe

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A try is one user's request, and what became of it.
type try struct {
	user    *user
	row     *ledger.Row
	failure *Failure
}

// sendAtOnce sends one turn for each user. Before a first turn all have their set-up, so that none is timed beside another's.
func (c *Client) sendAtOnce(ctx context.Context, probe *Prepared, users []*user) []try {
	tries := make([]try, len(users))
	for i, u := range users {
		tries[i].user = u
		tries[i].row, tries[i].failure = c.setUp(ctx, probe, u)
	}
	var sending sync.WaitGroup
	for i, u := range users {
		if tries[i].failure == nil {
			sending.Go(func() { tries[i].row, tries[i].failure = c.sendAs(ctx, probe, u) })
		}
	}
	sending.Wait()
	return tries
}

// A turn is one of a run, on one arm. Most runs have just one, of one user.
type turn struct {
	*round
	arm   *arm
	probe suite.Probe
	run   int
	last  bool
	// mayBeEvicted is set while other probes may have pushed this one's prompt out of the cache.
	mayBeEvicted bool
	// answered are the users who go on to the next turn.
	answered []*user
}

// runOnce sends one run of so many turns. A user whose turn fails sends no more.
func (r *round) runOnce(ctx context.Context, arm *arm, probe suite.Probe, run, turns int) error {
	users := make([]*user, probe.UserCount())
	for i := range users {
		users[i] = new(user)
		if len(users) > 1 {
			users[i].number = i + 1
		}
	}
	for number := 1; number <= turns && len(users) > 0; number++ {
		t := &turn{round: r, arm: arm, probe: probe.ForTurn(number), run: run, last: number == turns}
		t.mayBeEvicted = run == 1 && probe.Cache == suite.CacheReuse && arm.probe != probe.Name
		if err := t.send(ctx, users); err != nil {
			return err
		}
		users = t.answered
	}
	return nil
}

// send sends the turn, and again for as long as the arm says that a retry can help.
func (t *turn) send(ctx context.Context, waiting []*user) (err error) {
	t.arm.begin(t.probe.Name, t.run)
	client, prepared := t.arm.client, Prepare(t.probe)
	for len(waiting) > 0 && err == nil && client.pacer.waitFor(ctx, len(waiting)) == nil {
		reconnects := t.run > 0 && client.control.lostConnection
		client.control.lostConnection = false
		tries := client.sendAtOnce(ctx, prepared, waiting)
		t.witness(ctx, prepared, tries)
		if note := client.sendControl(ctx, tries[0].row); note != "" && t.Note != nil {
			t.Note(note)
		}
		if len(tries) == 1 && t.probe.Turn == 1 && t.wasCold(*tries[0].row, reconnects) {
			t.mayBeEvicted = false
			err = t.keep(*tries[0].row, nil, t.arm, 0)
			continue
		}
		waiting, err = t.settle(ctx, tries)
	}
	return cmp.Or(err, ctx.Err())
}

// wasCold reports whether a request was cold once more: because other probes have
// run since this one filled the cache, or because the control has cost it its connection.
func (t *turn) wasCold(row ledger.Row, reconnects bool) bool {
	return t.mayBeEvicted && missedCache(row) || reconnects && row.OK && !row.ConnReused.Value
}

// settle keeps the rows of requests that were sent at once, and returns the users who are to send theirs again.
// The arm takes them as one outcome, or one bad moment would count as several failures in a row.
func (t *turn) settle(ctx context.Context, tries []try) (again []*user, err error) {
	leading := leadingFailure(tries)
	alike := slices.DeleteFunc(slices.Clone(tries), func(one try) bool { return one.failure == nil || one.failure.cause != leading.cause })
	if leading != nil && leading.cause == causeStale {
		if err := t.tryNewConnections(ctx, t.arm, t.probe.ForTurn(1), leading); err != nil {
			return nil, err
		}
	}
	for _, one := range tries {
		if one.failure == nil {
			t.answered = append(t.answered, one.user)
			t.arm.noteAnswer()
		}
	}
	var wait time.Duration
	var stop error
	resent := t.arm.resends(leading)
	retry := resent
	if leading != nil && !resent {
		retry, wait, stop = t.arm.observe(leading)
	}
	goesOn := retry || stop == nil && !t.last && len(t.answered) > 0
	for i, one := range tries {
		if retry && slices.Contains(alike, one) {
			again = append(again, one.user)
			if resent {
				one.row.Error, one.failure = ledger.ErrorResent, nil
			}
		}
		one.row.MidRun = goesOn || i < len(tries)-1
		if err := t.keep(*one.row, one.failure, t.arm, t.run); err != nil {
			return nil, err
		}
	}
	_ = pause.For(ctx, wait) // Its error is the context's.
	return again, cmp.Or(ctx.Err(), stop)
}

// leadingFailure picks the failure that the arm acts on: the first that another try may mend, or else the first of all.
func leadingFailure(tries []try) (first *Failure) {
	for _, one := range tries {
		if f := one.failure; f != nil && (f.NotTakenUp() || f.Adapted() || f.cause == causeRateLimit) {
			return f
		}
		first = cmp.Or(first, one.failure)
	}
	return first
}
