package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// LoadPlan returns the suite's [load] as a round, or says why it would give no verdict.
func (j Job) LoadPlan() (*loadtest.Plan, error) {
	plan, err := loadtest.NewPlan(j.Settings)
	switch deadline := j.Settings.Gate.Deadline; {
	case err != nil:
		return nil, err
	case plan.Rate == 0 && plan.Concurrency == 0:
		return nil, errors.New("the suite does not say what load to offer: give it a [load] section with rate (requests a second) or concurrency")
	case j.Settings.Choices.Against.URL != "", slices.ContainsFunc(plan.Probes, func(p suite.Probe) bool { return p.Edit != nil }):
		return nil, errors.New("a load test cannot be paired, since each side needs a server to itself: run `tokenlag load` on each, and compare their ledgers with `tokenlag diff`")
	case j.Settings.Choices.Runs > 0:
		return nil, errors.New("under load, the rate and the duration in [load] decide how many requests are sent: leave out runs")
	case deadline > 0 && plan.Duration >= deadline:
		return nil, fmt.Errorf("the load lasts %s, and the deadline is %s: shorten duration in [load], or raise the deadline", plan.Duration, deadline)
	}
	if err := plan.Check(); err != nil {
		return nil, err
	}
	if name, requests := plan.Rarest(); requests < gate.MinRuns {
		return nil, fmt.Errorf("the load gives probe %s %s, and a verdict needs %d: raise duration in [load], or the probe's weight",
			safe.Code(name), words.Plural(requests, "request"), gate.MinRuns)
	}
	return plan, nil
}

// A loadRound is a live round whose attempts are load tests.
type loadRound struct {
	*liveRound
	loadtest.Watcher
	test *loadtest.Plan
}

func (j Job) openLoad(test *loadtest.Plan) (loadRound, error) {
	live, err := j.openForLoad()
	if err != nil {
		return loadRound{}, err
	}
	test.RoundID = live.plan.RoundID
	return loadRound{live, j.LoadWatcher, test}, nil
}

// Failed also keeps the reason for the comment.
func (l loadRound) Failed(why string) {
	l.Watcher.Failed(why)
	if !slices.Contains(l.failures, why) && len(l.failures) < mostFailures {
		l.failures = append(l.failures, why)
	}
}

func (l loadRound) offer(ctx context.Context, attempt int) error {
	l.test.Attempt = attempt
	_, err := loadtest.Offer(ctx, l.test, l.plan, func(row ledger.Row) error {
		if l.rows = append(l.rows, row); l.out != nil {
			return l.out.Append(row)
		}
		return nil
	}, l)
	switch {
	case pastDeadline(ctx):
		return fmt.Errorf("%w before the load test ended: shorten duration in [load] or timeout in [endpoint], or raise the deadline", errDeadline)
	case ctx.Err() != nil:
		return l.interrupted()
	default:
		return err
	}
}

// impliedLoad returns the job and the names to record. A check names a probe under load as the baseline
// does, such as chat@8-concurrent. To record such names, the whole load is offered.
func (j Job) impliedLoad() (Job, []string) {
	chosen := j.Settings.Choices.Probes
	if len(j.Ledgers) > 0 {
		return j, chosen
	}
	whole := j
	whole.Settings.Choices.Load, whole.Settings.Choices.Probes = true, nil
	if plan, err := loadtest.NewPlan(whole.Settings); err == nil && slices.ContainsFunc(plan.Probes, func(p suite.Probe) bool {
		return slices.Contains(chosen, plan.ProbeKey(p.Name))
	}) {
		return whole, chosen
	}
	if j.Settings.Choices.Load {
		return j, nil // The names narrow the mix.
	}
	return j, chosen
}

// recordLoad sends the round that Record adds.
func (j Job) recordLoad(ctx context.Context, keeping *baseline.File) (ledger.Round, error) {
	test, err := j.LoadPlan()
	if err != nil {
		return ledger.Round{}, err
	}
	if err := refuseChanged(keeping, test.Tag, test.Probes, test.ProbeKey); err != nil {
		return ledger.Round{}, err
	}
	live, err := j.openLoad(test)
	if err != nil {
		return ledger.Round{}, err
	}
	err = errors.Join(live.offer(ctx, 0), live.close())
	return live.round(), err
}

// checkLoad offers the whole load again before it fails: a probe alone would meet another queue.
func (j Job) checkLoad(ctx context.Context, accepted *baseline.File) (Outcome, error) {
	test, err := j.LoadPlan()
	if err != nil {
		return Outcome{}, err
	}
	live, err := j.openLoad(test)
	if err != nil {
		return Outcome{}, err
	}
	ctx, cancel := j.withDeadline(ctx)
	defer cancel()
	outcome, err := j.attemptLoad(ctx, live, accepted)
	j.describe(&outcome, live.liveRound, accepted)
	return outcome, errors.Join(err, live.close())
}

func (j Job) attemptLoad(ctx context.Context, live loadRound, accepted *baseline.File) (Outcome, error) {
	if live.out == nil && j.Settings.Budget == nil && len(j.Settings.Limits) == 0 && live.test.TTFTTarget+live.test.GapTarget == 0 {
		if outcome, hopeless := j.withoutRuns(live.liveRound, accepted, live.test.ProbeKey); hopeless {
			return outcome, nil
		}
	}
	judge := func() Outcome {
		round := live.round()
		return j.judge(round, round.Probes(), accepted)
	}
	if err := live.offer(ctx, 0); err != nil {
		return Outcome{}, err
	}
	if first := judge(); first.Result.Verdict != gate.Regression {
		return first, nil
	}
	live.meter.Say("Measuring once more before failing")
	stopped := live.offer(ctx, ledger.ConfirmationAttempt)
	outcome := judge()
	if stopped != nil {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The second attempt stopped, so the first one stands: %v", stopped))
	} else if !outcome.Round.Confirmed("") {
		outcome.Notes = append(outcome.Notes, "The sending machine could not keep up in the second attempt, so the first one stands.")
	}
	return outcome, nil
}
