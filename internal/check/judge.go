package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/budget"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/safe"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// Check judges the last round of the job's ledgers, or else a new one, which it
// measures a second time before it fails. The baseline may be empty, not nil.
func (j Job) Check(ctx context.Context, accepted *baseline.File) (Outcome, error) {
	if len(j.Ledgers) > 0 {
		return j.checkStored(accepted)
	}
	live, err := j.open()
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := j.checkLive(ctx, live, accepted)
	outcome.Endpoint = live.plan.Head.URL()
	for _, why := range live.failures {
		outcome.Notes = append(outcome.Notes, "A request failed: "+why)
	}
	return outcome, errors.Join(err, live.close())
}

func (j Job) checkStored(accepted *baseline.File) (Outcome, error) {
	rounds, err := j.storedRounds()
	if err != nil {
		return Outcome{}, err
	}
	round := rounds[len(rounds)-1]
	if isSweep(round) {
		return Outcome{}, errSweep
	}
	names, err := j.Settings.Choices.Narrow(round.Probes(), "the round")
	if err != nil {
		return Outcome{}, err
	}
	outcome := j.judge(round, names, accepted)
	if round.Incomplete != "" {
		outcome.Notes = append(outcome.Notes, "The rows show an unfinished round: "+round.Incomplete+".")
	}
	if others := without(tagsOf(rounds), round.Tag); len(others) > 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf(
			"Only the last round was checked. The rows tagged %s need a check of their own, with `--tag`.", safe.CodeList(others)))
	}
	return outcome, nil
}

func (j Job) checkLive(ctx context.Context, live *liveRound, accepted *baseline.File) (Outcome, error) {
	if outcome, hopeless := j.foresee(live, accepted); hopeless {
		return outcome, nil
	}
	if err := live.send(ctx, 0, live.plan.Probes); err != nil {
		return Outcome{}, err
	}
	round := live.round()
	first := j.judge(round, round.Probes(), accepted)
	if first.Result.Verdict != gate.Regression {
		return first, nil
	}
	switch err := live.send(ctx, ledger.ConfirmationAttempt, first.suspects(live.plan.Probes)); {
	case err == nil:
		return j.judge(live.round(), round.Probes(), accepted), nil
	case ctx.Err() == nil:
		first.Notes = append(first.Notes, fmt.Sprintf("The second attempt stopped, so the first one stands: %v", err))
		return first, nil
	default:
		return Outcome{}, err
	}
}

// suspects returns the probes that would fail the check. A budget spans them all.
func (o Outcome) suspects(probes []suite.Probe) []suite.Probe {
	if o.BudgetFails() {
		return probes
	}
	regressed := o.Probes(gate.Regression)
	return slices.DeleteFunc(slices.Clone(probes), func(p suite.Probe) bool {
		return !slices.ContainsFunc(regressed, func(r gate.ProbeResult) bool { return r.Name == p.Name })
	})
}

// foresee spares the tokens of a round that nothing could be compared with and nobody would keep.
func (j Job) foresee(live *liveRound, accepted *baseline.File) (Outcome, bool) {
	if live.plan.Base != nil || live.out != nil || j.Settings.Budget != nil {
		return Outcome{}, false
	}
	inputs := make([]gate.Probe, len(live.plan.Probes))
	for i, p := range live.plan.Probes {
		inputs[i] = gate.Probe{Name: p.Name, Baseline: accepted.Rounds(live.plan.Tag, p.Name), Current: gate.Round{Request: requestOf(p)}}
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

func (j Job) judge(round ledger.Round, names []string, accepted *baseline.File) Outcome {
	inputs, paired := make([]gate.Probe, len(names)), round.Paired()
	for i, name := range names {
		inputs[i] = gate.Probe{Name: name, Current: round.Gate(name, ledger.ArmHead)}
		if paired {
			base := round.Gate(name, ledger.ArmBase)
			inputs[i].Against = &base
		} else {
			inputs[i].Baseline = accepted.Rounds(round.Tag, name)
		}
	}
	outcome := j.compare(round, inputs, accepted)
	if unchecked := without(accepted.Probes(round.Tag), names...); len(unchecked) > 0 && !paired && len(j.Settings.Choices.Probes) == 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The baseline also has %s, which this round did not run.", safe.CodeList(unchecked)))
	}
	if j.Settings.Budget != nil && round.Incomplete == "" {
		outcome.applyBudget(j.Settings.Suite, latestAttempts(round.Rows, names))
	}
	return outcome
}

func (j Job) compare(round ledger.Round, inputs []gate.Probe, accepted *baseline.File) Outcome {
	outcome := Outcome{
		Result:        gate.Compare(inputs, j.Settings.Gate.Options()),
		Inputs:        inputs,
		Round:         round,
		FailOnReroute: j.Settings.Gate.OnReroute == suite.RerouteFail,
	}
	if tags := accepted.Tags(); !slices.Contains(tags, round.Tag) {
		outcome.OtherTags = tags
	}
	return outcome
}

func (o *Outcome) applyBudget(file suite.Suite, rows []ledger.Row) {
	spent, err := budget.ForCheck(*file.Budget, rows, file.Gate.Alpha)
	if err != nil {
		o.Notes = append(o.Notes, "The budget was not checked: "+err.Error())
		return
	}
	if o.Budget = &spent; spent.Fails() {
		o.Result.Verdict = gate.Regression
		for i := range o.Result.Probes {
			o.Result.Probes[i].Recordable = false
		}
	}
}

// latestAttempts returns the named probes' rows: of the confirmation where it could be measured, else of the first attempt.
func latestAttempts(rows []ledger.Row, names []string) []ledger.Row {
	confirming := map[string]int{}
	for i := range rows {
		if row := &rows[i]; row.Attempt >= ledger.ConfirmationAttempt && row.OK && !row.Cold && row.Arm != ledger.ArmBase {
			confirming[row.ProbeKey()]++
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row ledger.Row) bool {
		name := row.ProbeKey()
		return !slices.Contains(names, name) || (row.Attempt >= ledger.ConfirmationAttempt) != (confirming[name] >= gate.MinRuns)
	})
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(unwanted, name) })
}
