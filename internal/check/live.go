package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/serve"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// loop returns what sends the job's rounds. The baseline may be empty, not nil.
func (j Job) loop(accepted *baseline.File) run.Loop {
	if unused := j.Settings.UnusedEndpoints(); len(unused) > 0 {
		j.Meter.Warn(fmt.Sprintf("nothing is sent to %s, which no probe names; to change that, put endpoint = %q in a [[probe]]",
			safe.CodeList(unused), unused[0]))
	}
	return run.Loop{
		Settings: j.Settings, Judge: j.judge(accepted), Out: j.Out, ClientOptions: j.ClientOptions, Around: j.around,
		Watcher: j.Meter, LoadWatcher: j.LoadWatcher, Serving: serve.Options{Withheld: j.Withheld, Say: j.Meter.Say},
	}
}

// Probe sends one round. After an error it also returns the rows that it got.
func (j Job) Probe(ctx context.Context) (ledger.Round, error) {
	return j.AsSent().probe(ctx, nil)
}

// ProbeWithin is Probe that calls around before and after it sends.
func (j Job) ProbeWithin(ctx context.Context, around run.Around) (ledger.Round, error) {
	j.around = around
	return j.Probe(ctx)
}

// probe takes the baseline that the round is to join, if any.
func (j Job) probe(ctx context.Context, joining *baseline.File) (ledger.Round, error) {
	loop, err := j.stagedLoop(cmp.Or(joining, new(baseline.File)))
	if err != nil {
		return ledger.Round{}, err
	}
	sent, err := loop.Measure(ctx, joining != nil)
	answered := slices.ContainsFunc(sent.Round.Rows, func(row ledger.Row) bool { return row.OK && !row.Cold })
	if err == nil && !answered && !j.Settings.Choices.Load {
		err = errors.New("every warm request failed, so nothing was measured: " + strings.Join(sent.Events.Failures, "; "))
	}
	return sent.Round, err
}

func (j Job) checkLive(ctx context.Context, accepted *baseline.File) (Outcome, error) {
	loop, err := j.stagedLoop(accepted)
	if err != nil {
		return Outcome{}, err
	}
	sent, err := loop.Check(ctx)
	if err != nil && sent.Events.GaveUp == nil {
		return Outcome{}, err
	}
	outcome := Outcome{Report: sent.Report, Round: sent.Round, BaselineTags: accepted.Tags()}
	if len(sent.Round.Rows) > 0 {
		outcome = j.outcomeOf(sent.Report, []Part{{Round: sent.Round, Probes: sent.Round.Probes()}}, accepted)
	}
	outcome.Events, outcome.URLs = sent.Events, sent.URLs
	if j.Settings.Base != nil {
		outcome.Base = j.Settings.Base.Ref
	}
	outcome.Past.Options = j.Settings.Policy()
	outcome.Notes = append(outcome.Notes, j.blindSpots(outcome, accepted)...)
	return outcome, err
}

// judge returns the judge of rounds that are being sent.
func (j Job) judge(accepted *baseline.File) func(run.Question) gate.Report {
	whole := j.policy()
	return func(question run.Question) gate.Report {
		probes := j.toJudge([]Part{{Round: question.Round, Probes: question.Probes}}, accepted)
		for _, planned := range question.Planned {
			planned.Baseline = accepted.Rounds(question.Round.Tag, planned.Name)
			probes = append(probes, planned)
		}
		policy := whole
		policy.Alpha *= question.AlphaShare
		return gate.Compare(probes, policy)
	}
}
