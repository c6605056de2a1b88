package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// proposePassing adds the round of each probe that may join the baseline unseen
// to the rolling pull request. The checkout's baseline stays as it is.
//
// The branch is built anew each time, from the committed baseline and the rounds
// that are waiting on the branch, so that it never conflicts.
func (s *step) proposePassing(ctx context.Context, r *result) error {
	outcome, tag := r.check.Outcome, r.check.Round.Tag
	if outcome.Round.Paired() || !slices.ContainsFunc(outcome.Probes, func(p gate.ProbeResult) bool { return p.Recordable }) {
		return nil
	}
	proposal, err := s.newProposal("nightly", tag)
	if err != nil {
		return err
	}
	file, err := inCheckout.baseline(ctx, s.in.baseline)
	if err != nil {
		return err
	}
	pending, err := s.pending(ctx, proposal)
	if err != nil {
		return err
	}

	added := map[string]int{}
	for _, name := range file.Probes(tag) {
		rounds := waiting(file.Rounds(tag, name), pending.Rounds(tag, name))
		rounds = append(rounds, outcome.Recordable(tag, name)...)
		for _, round := range rounds {
			if err := file.AddAs(tag, name, round, outcome.Policy.SameModel); err == nil {
				added[name]++
			} else if !errors.Is(err, baseline.ErrDuplicate) {
				fmt.Fprintf(s.log, "Round %s of %s is not proposed: %v\n", round.ID, name, err)
			}
		}
	}
	if len(added) == 0 {
		return nil
	}
	proposal.Title = "Add passing rounds to the latency baseline for " + safe.Code(tag)
	proposal.Body = s.post(rollingDocument(file.Probes(tag), added))
	return s.offer(ctx, r, proposal, file)
}

func (s *step) pending(ctx context.Context, proposal github.Proposal) (*baseline.File, error) {
	data, err := s.api.Pending(ctx, proposal)
	if err != nil {
		return nil, s.explain(err, "`contents: write` and `pull-requests: write`")
	}
	if data == nil {
		return new(baseline.File), nil
	}
	file, err := baseline.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("delete the branch %s, whose baseline cannot be read: %w", proposal.Branch(), err)
	}
	return file, nil
}

// waiting returns a probe's proposed rounds since the committed ones, unless its baseline
// was reset after they passed. Until a reset, a baseline keeps its first round.
func waiting(committed, proposed []gate.Round) []gate.Round {
	if len(proposed) == 0 || proposed[0].ID != committed[0].ID {
		return nil
	}
	latest := committed[len(committed)-1].Time
	return slices.DeleteFunc(slices.Clone(proposed), func(round gate.Round) bool { return round.Time.Before(latest) })
}

func rollingDocument(probes []string, added map[string]int) render.Document {
	table := render.Table{Header: []string{"Probe", "New rounds"}}
	for _, name := range probes {
		table.AddRow(safe.Code(name), words.Count(added[name]))
	}
	return render.Document{
		Headline: "These rounds passed, and can join the baseline.",
		Blocks: []render.Block{
			table,
			render.Paragraph("Merging them shows the gate how much this endpoint drifts. Until then each passing night is added here; " +
				"closing this pull request drops its rounds. A round that looks slower than the baseline, or than its first rounds alone, is never added."),
			render.Paragraph(startChecksHint),
		},
	}
}
