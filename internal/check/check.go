package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// Check judges the last round of the job's ledgers, or else a new one, which it
// measures a second time before it fails. The baseline may be empty, not nil.
func (j Job) Check(ctx context.Context, accepted *baseline.File) (Outcome, error) {
	if len(j.Ledgers) > 0 {
		return j.checkStored(accepted)
	}
	if j.Settings.Choices.Load {
		return j.checkLoad(ctx, accepted)
	}
	live, err := j.open()
	if err != nil {
		return Outcome{}, err
	}
	ctx, cancel := j.withDeadline(ctx)
	defer cancel()
	outcome, err := j.checkLive(ctx, live, accepted)
	j.describe(&outcome, live, accepted)
	return outcome, errors.Join(err, live.close())
}

// describe adds what only a live round can tell.
func (j Job) describe(outcome *Outcome, live *liveRound, accepted *baseline.File) {
	outcome.Past.Options = history.OptionsOf(j.Settings.Suite)
	outcome.Endpoint = strings.Join(live.plan.URLs(), ", ")
	outcome.Notes = slices.Concat(outcome.Notes, j.blindSpots(*outcome, accepted), live.notes)
	for _, why := range live.failures {
		if !strings.Contains(outcome.Stopped, why) {
			outcome.Notes = append(outcome.Notes, "A request failed: "+why)
		}
	}
}

func (j Job) checkStored(accepted *baseline.File) (Outcome, error) {
	rounds, err := j.storedRounds()
	if err != nil {
		return Outcome{}, err
	}
	if rounds, err = ingest.Rejoin(rounds); err != nil {
		return Outcome{}, err
	}
	parts, leftOut, err := j.latestParts(rounds)
	if err != nil {
		return Outcome{}, err
	}
	if slices.ContainsFunc(parts, func(part Part) bool { return isSweep(part.Round) }) {
		return Outcome{}, errSweep
	}
	outcome := j.judgeParts(parts, accepted)
	if outcome.Past.Options = history.OptionsOf(j.Settings.Suite); len(rounds) > len(parts) {
		outcome.Past.AddRounds(rounds)
	}
	for _, part := range parts {
		if part.Round.Incomplete != "" {
			outcome.Notes = append(outcome.Notes, "The rows show an unfinished round: "+part.Round.Incomplete+".")
		}
	}
	outcome.Notes = append(outcome.Notes, leftOut...)
	return outcome, nil
}

func (j Job) checkLive(ctx context.Context, live *liveRound, accepted *baseline.File) (Outcome, error) {
	if outcome, hopeless := j.foresee(live, accepted); hopeless {
		return outcome, nil
	}
	judge := func() Outcome {
		round := live.round()
		return j.judge(round, round.Probes(), accepted)
	}
	live.thrift = newThrift(j, accepted, len(live.plan.Probes), live.plan.Runs)
	stopped := live.send(ctx, 0, live.plan.Probes)
	first := judge()
	if errors.Is(stopped, errDeadline) {
		first.Notes = append(first.Notes, j.deadlineNote(first))
		return first, nil
	}
	if gaveUp(stopped) {
		first.Stopped = stopped.Error()
	}
	if first.Result.Verdict != gate.Regression || stopped != nil && !gaveUp(stopped) {
		return first, stopped
	}
	stoppedAgain := live.send(ctx, ledger.ConfirmationAttempt, first.suspects(live.plan.Probes))
	if errors.Is(stoppedAgain, errInterrupted) {
		stoppedAgain = errInterrupted
	} else if stoppedAgain != nil && !gaveUp(stoppedAgain) && !errors.Is(stoppedAgain, errDeadline) {
		return first, stoppedAgain
	}
	outcome := judge()
	// An inconclusive check has the reason in its headline.
	if outcome.Stopped = first.Stopped; stopped != nil && outcome.Result.Verdict != gate.Inconclusive {
		outcome.Notes = append(outcome.Notes, "The round stopped early: "+outcome.Stopped)
	}
	if stoppedAgain != nil {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The second attempt stopped, so the first one stands: %v", stoppedAgain))
	}
	return outcome, nil
}

// gaveUp tells an endpoint that stopped answering from an interrupt or a full disk.
func gaveUp(err error) bool { return errors.As(err, new(*probe.StopError)) }

// suspects returns the probes that would fail the check. A budget spans them all.
func (o Outcome) suspects(probes []suite.Probe) []suite.Probe {
	if o.BudgetFails() {
		return probes
	}
	var failing []string
	for _, result := range o.Probes(gate.Regression) {
		failing = append(failing, result.Name)
	}
	for _, held := range o.Limits {
		failing = append(failing, held.Suspects...)
	}
	return slices.DeleteFunc(slices.Clone(probes), func(p suite.Probe) bool { return !slices.Contains(failing, p.Name) })
}

// foresee spares the tokens of a round that nothing could be compared with and nobody would keep.
func (j Job) foresee(live *liveRound, accepted *baseline.File) (Outcome, bool) {
	edited := slices.ContainsFunc(live.plan.Probes, func(p suite.Probe) bool { return p.Edit != nil })
	if edited || live.twoURLs || live.out != nil || j.objectives() > 0 {
		return Outcome{}, false
	}
	return j.withoutRuns(live, accepted, ownName)
}

// withoutRuns judges what needs no request, and reports whether that is all there is to say.
func (j Job) withoutRuns(live *liveRound, accepted *baseline.File, keyOf func(string) string) (Outcome, bool) {
	inputs := make([]gate.Probe, len(live.plan.Probes))
	for i, p := range live.plan.Probes {
		inputs[i] = gate.Probe{Name: keyOf(p.Name), Baseline: accepted.Rounds(live.plan.Tag, keyOf(p.Name)), Current: gate.Round{Request: requestOf(p)}}
	}
	outcome := j.compare(live.round(), inputs, accepted)
	return outcome, !slices.ContainsFunc(outcome.Result.Probes, func(p gate.ProbeResult) bool {
		return p.Reason != gate.ReasonNoBaseline && p.Reason != gate.ReasonRequestChanged
	})
}

func requestOf(p suite.Probe) gate.Request {
	work := p.Work()
	return gate.Request{PromptSHA: work.PromptSHA(), RequestSHA: work.RequestSHA(), MaxTokens: work.MaxTokens}
}
