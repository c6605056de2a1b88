package action

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// proposeFresh builds the branch anew each time, as proposePassing does, so that it never conflicts.
func (s *step) proposeFresh(ctx context.Context, r *result, outcome check.Outcome, own map[string][]gate.Round) error {
	tag, sameModel := outcome.Round.Tag, outcome.Policy.SameModel
	proposal, err := s.newProposal(freshKind, tag)
	if err != nil {
		return err
	}
	proposal.Title = "Start the latency baseline of changed probes anew for " + safe.Code(tag)
	return s.offer(ctx, r, &proposal, func(pending *baseline.File) (*baseline.File, error) {
		file, err := inCheckout.baseline(ctx, s.in.baseline)
		if err != nil {
			return nil, err
		}
		others := freshIn(file, pending, tag)
		// What this step has judged needs a fresh baseline only if this step says so.
		for _, judged := range outcome.Probes {
			if own[judged.Name] == nil {
				delete(others, judged.Name)
			}
		}
		fresh := maps.Clone(others)
		maps.Copy(fresh, own)
		table := render.Table{Header: []string{"Probe", "TTFT in the old baseline", "TTFT now", "Rounds"}}
		for _, name := range slices.Sorted(maps.Keys(fresh)) {
			before := latestTTFT(file.Rounds(tag, name))
			if err := replaceRounds(file, tag, name, fresh[name], sameModel); err != nil {
				return nil, fmt.Errorf("for %s, %w", safe.Code(name), err)
			}
			s.addProposed(file, tag, name, others[name], sameModel)
			rounds := file.Rounds(tag, name)
			table.AddRow(safe.Code(name), before, latestTTFT(rounds), words.Count(len(rounds)))
		}
		proposal.Body = s.post(freshDocument(table))
		return file, nil
	})
}

// freshIn returns the baselines that the open proposal starts anew, unless the committed ones are later.
func freshIn(committed, pending *baseline.File, tag string) map[string][]gate.Round {
	fresh := map[string][]gate.Round{}
	for _, name := range pending.Probes(tag) {
		old, proposed := committed.Rounds(tag, name), pending.Rounds(tag, name)
		if len(old) == 0 || proposed[0].Time.After(old[0].Time) {
			fresh[name] = proposed
		}
	}
	return fresh
}

func freshDocument(table render.Table) render.Document {
	return render.Document{
		Headline: "These probes are new, or ask for something other than their baseline did.",
		Blocks: []render.Block{
			table,
			render.Paragraph("Merging makes these figures the norm, so see that the change to the request explains them. " +
				"Until then, checks compare these probes with the rounds proposed here, and each passing night adds one."),
			render.Paragraph(startChecksHint),
		},
	}
}

func latestTTFT(rounds []gate.Round) string {
	if len(rounds) == 0 {
		return words.Missing
	}
	return words.Millis(metric.Wait.Typical(rounds[len(rounds)-1].Samples))
}
