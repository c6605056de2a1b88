package action

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// freshKind names the proposal that starts the baseline of changed probes anew.
const freshKind = "fresh"

// borrowProposed lets the rounds of the open proposal stand in for a baseline that no longer
// fits its probe, so that the probe is gated while the proposal waits for its review.
func (s *step) borrowProposed(ctx context.Context, branch string, job check.Job) {
	tag, accepted := s.tag(ledger.Round{}), s.compared.accepted
	stale := slices.DeleteFunc(job.Settings.ProbesToSend(), func(p suite.Probe) bool {
		return p.Edit != nil || job.Fits(accepted.Rounds(tag, p.Name), p)
	})
	if len(stale) == 0 || s.api == nil {
		return
	}
	var pending *baseline.File
	proposal, err := s.proposalInto(branch, freshKind, tag)
	if err == nil {
		pending, err = s.pending(ctx, &proposal)
	}
	for _, p := range stale {
		for _, name := range p.Series() {
			if err == nil && job.Fits(pending.Rounds(tag, name), p) {
				err = replaceRounds(accepted, tag, name, pending.Rounds(tag, name), job.Settings.Identity.SameModel)
				s.compared.borrowed = append(s.compared.borrowed, name)
			}
		}
	}
	s.warn("The proposed baseline of the changed probes could not be used", err)
	if len(s.compared.borrowed) > 0 {
		s.compared.notices = append(s.compared.notices, fmt.Sprintf(
			"The baseline of %s is the one proposed on the branch %s, which is not merged yet.",
			safe.CodeList(s.compared.borrowed), safe.Code(proposal.Branch())))
	}
}

func replaceRounds(file *baseline.File, tag, probe string, rounds []gate.Round, sameModel []string) (err error) {
	file.Reset(tag, probe)
	for _, round := range rounds {
		err = errors.Join(err, file.AddAs(tag, probe, round, sameModel))
	}
	return err
}

// renewBaseline proposes a fresh baseline for the probes that wait for one. It returns the links to
// the proposal. Such a probe is no trouble once that is done, and keeps the check from passing if it is not.
func (s *step) renewBaseline(ctx context.Context, outcome *check.Outcome, stopped error) (links result) {
	if stopped != nil || s.run.Change != nil || s.compared.accepted == nil || !s.in.propose {
		return links
	}
	fresh := map[string][]gate.Round{}
	for _, name := range s.compared.borrowed {
		fresh[name] = s.compared.accepted.Rounds(outcome.Round.Tag, name)
	}
	waiting := false
	for _, probe := range outcome.Probes {
		if probe.Edit == gate.EditAwaiting {
			fresh[probe.Name], waiting = []gate.Round{probe.Input.Current}, true
		} else if fresh[probe.Name] != nil && probe.Recordable {
			fresh[probe.Name] = append(fresh[probe.Name], probe.Input.Current)
		}
	}
	if len(fresh) == 0 {
		return links
	}
	err := s.proposeFresh(ctx, &links, *outcome, fresh)
	if waiting {
		*outcome = outcome.AfterRenewal(err)
	} else {
		s.warn("The proposed baseline was not brought up to date", err)
	}
	return links
}
