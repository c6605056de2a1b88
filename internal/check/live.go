package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/run"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// loop returns what sends the job's rounds, still without a judge.
func (j Job) loop() run.Loop {
	if unused := j.Settings.UnusedEndpoints(); len(unused) > 0 {
		j.Meter.Warn(fmt.Sprintf("nothing is sent to %s, which no probe names; to change that, put endpoint = %q in a [[probe]]",
			safe.CodeList(unused), unused[0]))
	}
	return run.Loop{
		Settings: j.Settings, Out: j.Out, ClientOptions: j.ClientOptions,
		Watcher: j.Meter, LoadWatcher: j.LoadWatcher,
	}
}

// Probe sends one round. After an error it also returns the rows that it got.
func (j Job) Probe(ctx context.Context) (ledger.Round, error) {
	j, _ = j.impliedLoad()
	return j.probe(ctx, nil)
}

// probe takes the baseline that the round is to join, if any.
func (j Job) probe(ctx context.Context, joining *baseline.File) (ledger.Round, error) {
	needsEveryProbe := joining != nil
	if joining == nil {
		joining = new(baseline.File)
	}
	loop := j.loop()
	loop.Judge = func(question run.Question) gate.Report { return j.answer(question, joining).Report }
	sent, err := loop.Measure(ctx, needsEveryProbe)
	answered := slices.ContainsFunc(sent.Round.Rows, func(row ledger.Row) bool { return row.OK && !row.Cold })
	if err == nil && !answered && !j.Settings.Choices.Load {
		err = errors.New("every warm request failed, so nothing was measured: " + strings.Join(sent.Events.Failures, "; "))
	}
	return sent.Round, err
}

func (j Job) checkLive(ctx context.Context, accepted *baseline.File) (Outcome, error) {
	var latest Outcome
	loop := j.loop()
	loop.Judge = func(question run.Question) gate.Report {
		latest = j.answer(question, accepted)
		return latest.Report
	}
	sent, err := loop.Check(ctx)
	if err != nil && sent.Events.GaveUp == nil {
		return Outcome{}, err
	}
	latest.Events, latest.Endpoint = sent.Events, strings.Join(sent.URLs, ", ")
	if sent.Events.GaveUp != nil {
		latest.Stopped = sent.Events.GaveUp.Error()
	}
	latest.Past.Options = j.Settings.Policy()
	latest.Notes = append(latest.Notes, j.blindSpots(latest, accepted)...)
	return latest, err
}

// answer is the judge of a round that is being sent.
func (j Job) answer(question run.Question, accepted *baseline.File) Outcome {
	j.Settings.Gate.Alpha *= question.AlphaShare
	if question.Planned == nil {
		return j.judge(question.Round, question.Probes, accepted)
	}
	for i, planned := range question.Planned {
		question.Planned[i].Baseline = accepted.Rounds(question.Round.Tag, planned.Name)
	}
	return j.compare(question.Round, question.Planned, accepted)
}
