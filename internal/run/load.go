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
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// PlanLoad returns the suite's [load] as a round, or says why it would give no verdict.
func PlanLoad(settings suite.Settings) (*loadtest.Plan, error) {
	plan, err := loadtest.NewPlan(settings)
	if err != nil {
		return nil, err
	}
	plan.StartWithEnough(gate.MinRuns)
	edited := slices.ContainsFunc(plan.Probes, func(p suite.Probe) bool { return p.Edit != nil })
	switch deadline := settings.Gate.Deadline; {
	case plan.Rate == 0 && plan.Concurrency == 0:
		return nil, errors.New("the suite does not say what load to offer: " +
			"give it a [load] section with rate (requests a second) or concurrency")
	case settings.Base == nil && (settings.TwoServers() || edited):
		return nil, errors.New("a load test is side by side only with [serve] and --against-ref, since each side needs a server to itself; " +
			"without them, run `tokenlag load` on each, and compare their ledgers with `tokenlag diff`")
	case settings.Choices.Runs > 0:
		return nil, errors.New("under load, the rate and the duration in [load] decide how many requests are sent: leave out runs")
	case deadline > 0 && plan.Duration >= deadline:
		return nil, fmt.Errorf("the load lasts %s, and the deadline is %s: shorten duration in [load], or raise the deadline",
			plan.Duration, deadline)
	}
	if err := plan.Check(); err != nil {
		return nil, err
	}
	if name, requests := plan.Rarest(); requests < gate.MinRuns {
		return nil, fmt.Errorf("the load gives probe %s %s, and a verdict needs %d: raise duration in [load], or the probe's weight",
			safe.Code(name), words.Plural(requests, "request"), gate.MinRuns)
	}
	if settings.TakesTurns() {
		return plan, checkBlocks(plan)
	}
	return plan, nil
}

// load makes each attempt a load test.
type load struct {
	*round
	test *loadtest.Plan
}

func (l Loop) openLoad() (*round, error) {
	test, err := PlanLoad(l.Settings)
	if err != nil {
		return nil, err
	}
	r, err := l.connect(probe.ForManyStreams())
	if err != nil {
		return nil, err
	}
	test.RoundID = r.plan.RoundID
	r.sender = load{r, test}
	return r, nil
}

func (s load) nameOf(probe string) string { return s.test.ProbeKey(probe) }

func (s load) needsBaseline() bool {
	return !s.Settings.TwoServers() && len(s.Settings.Limits) == 0 && (s.test.Sweep || s.test.TTFTTarget+s.test.GapTarget == 0)
}

// errLoadOutOfTime is no ErrDeadline, since a part of a load test is not judged.
var errLoadOutOfTime = errors.New("the deadline came before the load test ended: " +
	"shorten duration in [load] or timeout in [endpoint], or raise the deadline")

// send offers the whole load, whichever probes are suspect: one alone would meet another queue.
func (s load) send(ctx context.Context, attempt int, _ []string) error {
	second := attempt == ledger.ConfirmationAttempt
	if second {
		s.Watcher.Start(Attempt{Second: true})
	}
	s.test.Attempt = attempt
	err := s.offer(ctx)
	if pastDeadline(ctx) {
		return errLoadOutOfTime
	}
	err = cmp.Or(ctx.Err(), err)
	s.events.SecondLagged = second && err == nil && !s.sent().Confirmed("")
	return err
}

// A failureKeeper adds a load test's failures to the round's events.
type failureKeeper struct {
	loadtest.Watcher
	round *round
}

func (k failureKeeper) Failed(why string) {
	k.Watcher.Failed(why)
	k.round.addFailure(why)
}

// Offer runs a load test that gets no verdict, and counts its rows. They can be millions, so only the ledger Out keeps them.
func (l Loop) Offer(ctx context.Context, test *loadtest.Plan) (result loadtest.Result, rows int, err error) {
	r, err := l.connect(probe.ForManyStreams())
	if err != nil {
		return result, 0, err
	}
	write := func(row ledger.Row) error {
		rows++
		return r.out.Append(row)
	}
	if err = r.sides.Start(ctx); err == nil {
		result, err = loadtest.Offer(ctx, test, r.plan, write, l.LoadWatcher)
	}
	if death := r.sides.Died(ctx); death != nil {
		l.Serving.Say("warning: " + death.Error())
	}
	_, err = r.close(err)
	return result, rows, err
}
