package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

// A Job says where rounds come from.
type Job struct {
	Settings suite.Settings
	// Ledgers, when given, supply the rounds, and nothing is sent.
	Ledgers []string
	// RoundID picks one round of the Ledgers.
	RoundID string
	Edits   EditPolicy
	// Out, when given, is the ledger that each request is appended to as it completes.
	Out           string
	Meter         *progress.Meter
	ClientOptions []probe.Option
	// Seed fixes the order within pairs. Zero picks one at random.
	Seed uint64
	// LoadWatcher is told how a load test is going.
	LoadWatcher loadtest.Watcher

	// remaining counts, by probe, the runs that an attempt under way could still send.
	remaining map[string]int
	// steps are the load tests among the rounds being judged.
	steps []*loadStep
}

// Probe sends one round. After an error it also returns the rows that it got.
func (j Job) Probe(ctx context.Context) (ledger.Round, error) {
	if j, _ := j.impliedLoad(); j.Settings.Choices.Load {
		return j.recordLoad(ctx, new(baseline.File))
	}
	return j.probe(ctx, nil)
}

// probe takes the baseline that the round is to join, if any.
func (j Job) probe(ctx context.Context, joining *baseline.File) (ledger.Round, error) {
	live, err := j.open()
	if err != nil {
		return ledger.Round{}, err
	}
	live.plan.NeedsEveryProbe, live.accepted = joining != nil, joining
	err = errors.Join(live.send(ctx, 0, live.plan.Probes), live.close())
	if err == nil && !slices.ContainsFunc(live.rows, func(row ledger.Row) bool { return row.OK && !row.Cold }) {
		err = errors.New("every warm request failed, so nothing was measured: " + strings.Join(live.failures, "; "))
	}
	return live.round(), err
}

// A liveRound gathers the attempts of a round that is being sent.
type liveRound struct {
	plan  probe.SuitePlan
	out   *ledger.Writer
	meter *progress.Meter
	rows  []ledger.Row
	// failures says why requests failed, each reason once.
	failures []string
	// twoURLs marks a round that pairs every probe with another deployment.
	twoURLs bool
	// notes are sentences on how the round was measured.
	notes []string
	// thrift is nil where every run is to be sent.
	thrift *thrift

	// accepted, if set, has the fingerprints that this round's should match.
	accepted *baseline.File
	// fingerprintDue holds any row that may be the attempt's last back from the ledger, so that it can carry them.
	fingerprintDue, held bool
}

func (j Job) open() (*liveRound, error) {
	plan, err := probe.NewPlan(j.Settings, j.ClientOptions...)
	if err != nil {
		return nil, err
	}
	if unused := j.Settings.UnusedEndpoints(); len(unused) > 0 {
		j.Meter.Warn(fmt.Sprintf("nothing is sent to %s, which no probe names; to change that, put endpoint = %q in a [[probe]]", safe.CodeList(unused), unused[0]))
	}
	plan.RoundID, plan.Seed = ledger.NewRoundID(time.Now()), j.Seed
	live := &liveRound{plan: plan, meter: j.Meter, fingerprintDue: j.Settings.Identity.Fingerprint, twoURLs: j.Settings.Choices.Against.URL != ""}
	if j.Out != "" {
		live.out, err = ledger.OpenWriter(j.Out)
	}
	return live, err
}

func (l *liveRound) send(ctx context.Context, attempt int, probes []suite.Probe) error {
	plan := l.plan
	plan.Attempt, plan.Probes, plan.Explain, plan.Note = attempt, probes, l.explain, l.note
	title, requests := "Probing "+strings.Join(plan.URLs(), ", "), len(probe.Requests(probes, l.twoURLs))*(plan.Runs+1)
	if l.twoURLs {
		title += " against " + plan.Targets[0].Base.URL()
	}
	if attempt == ledger.ConfirmationAttempt {
		title = "Measuring once more before failing"
	}
	if l.thrift != nil {
		l.thrift.begin(attempt)
		plan.Done, l.accepted = l.thrift.done, l.thrift.accepted
	}
	l.meter.Start(title, requests)
	defer l.meter.Finish()

	err := probe.Run(ctx, plan, func(row ledger.Row) error {
		if row.Error == ledger.ErrorCanceled && pastDeadline(ctx) {
			l.cutOff(&row)
		} else if l.thrift != nil {
			row.Stopped = l.thrift.verdictOn(row)
		}
		return l.keep(row)
	})
	switch err = l.endAttempt(ctx, err); {
	case errors.Is(err, errDeadline) && attempt != ledger.ConfirmationAttempt:
		return cmp.Or(l.markDeadline(), err)
	case err != nil && ctx.Err() != nil && !pastDeadline(ctx):
		return l.interrupted()
	}
	return err
}

var errInterrupted = errors.New("interrupted")

func (l *liveRound) interrupted() error {
	return fmt.Errorf("%w after %d requests; an unfinished round is never judged or recorded", errInterrupted, len(l.rows))
}

func (l *liveRound) keep(row ledger.Row) error {
	if err := l.release(); err != nil {
		return err
	}
	l.rows, l.held = append(l.rows, row), true
	if !l.fingerprintDue || row.Run < l.plan.Runs && row.Stopped == "" {
		if err := l.release(); err != nil {
			return err
		}
	}
	l.meter.Advance(row)
	l.meter.Stopped(row)
	return nil
}

// release appends the latest row to the ledger, if that is still to do.
func (l *liveRound) release() error {
	held := l.held
	if l.held = false; !held || l.out == nil {
		return nil
	}
	return l.out.Append(l.rows[len(l.rows)-1])
}

// mostFailures bounds the reasons that are shown, since a server may word each one anew.
const mostFailures = 3

func (l *liveRound) explain(row ledger.Row, why string) {
	if row.Error == ledger.ErrorCanceled || slices.Contains(l.failures, why) || len(l.failures) == mostFailures {
		return
	}
	l.failures = append(l.failures, why)
	l.meter.Say(fmt.Sprintf("  %s run %d failed: %s", safe.Line(row.Probe), row.Run, why))
}

func (l *liveRound) note(sentence string) {
	if !slices.Contains(l.notes, sentence) {
		l.notes = append(l.notes, sentence)
		l.meter.Say("  " + sentence)
	}
}

func (l *liveRound) round() ledger.Round {
	if rounds := ledger.Rounds(l.rows); len(rounds) > 0 {
		return rounds[0]
	}
	return ledger.Round{ID: l.plan.RoundID, Tag: l.plan.Tag}
}

func (l *liveRound) close() error {
	l.plan.Close()
	if l.out == nil {
		return nil
	}
	return l.out.Close()
}
