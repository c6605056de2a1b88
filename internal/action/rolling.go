package action

import (
	"context"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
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
	proposal.Title = "Add passing rounds to the latency baseline for " + safe.Code(tag)
	return s.offer(ctx, r, &proposal, func(pending *baseline.File) (*baseline.File, error) {
		file, err := inCheckout.baseline(ctx, s.in.baseline)
		if err != nil {
			return nil, err
		}
		added, total := map[string]int{}, 0
		for _, name := range file.Probes(tag) {
			rounds := waiting(file.Rounds(tag, name), pending.Rounds(tag, name))
			rounds = append(rounds, outcome.Recordable(tag, name)...)
			added[name] = s.addProposed(file, tag, name, rounds, outcome.Policy.SameModel)
			total += added[name]
		}
		if total == 0 {
			return nil, nil
		}
		proposal.Body = s.post(rollingDocument(file.Probes(tag), added))
		return file, nil
	})
}

// waiting returns a probe's proposed rounds since the committed ones, unless its baseline
// was reset after they passed. Until a reset, a baseline keeps its first round.
func waiting(committed, proposed []gate.Round) []gate.Round {
	if len(committed) == 0 {
		return proposed
	}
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
				"closing this pull request drops its rounds. " +
				"A round that looks slower than the baseline, or than its first rounds alone, is never added."),
			render.Paragraph(startChecksHint),
		},
	}
}
