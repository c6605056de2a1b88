package action

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A comparison is what on_change = "compare" did to a check.
type comparison struct {
	notices []string
	// changed is set when the pull request changes a request, and paired when one is sent beside the base branch's.
	changed, paired bool
	// borrowed names the probes whose baseline is the one that still waits in a proposal.
	borrowed []string
	// accepted is the baseline that the check used, with the borrowed rounds.
	accepted *baseline.File
}

// followEdits carries out on_change = "compare": on a pull request it pairs the changed
// probes, and on a branch it lets them wait for the fresh baseline that the step proposes.
// Under load, only an app that is started twice is paired.
func (s *step) followEdits(ctx context.Context, files fileChoice, job *check.Job, accepted *baseline.File) error {
	if job.Settings.Gate.OnChange != suite.ChangeCompare || job.Settings.Choices.Load {
		return nil
	}
	s.compared.accepted = accepted
	branch, onBranch := s.branch()
	switch {
	case s.run.Change != nil:
		job.Edits.AwaitBaseline, branch = s.measures() && s.pairEdits(ctx, files, job, accepted), s.run.Change.BaseBranch
	case onBranch && s.in.propose:
		job.Edits.AwaitBaseline, job.Edits.AwaitModel = true, true
	}
	// A vantage point without any baseline has not been set up, and the check says how.
	if len(accepted.Probes(s.tag(ledger.Round{}))) == 0 {
		job.Edits.AwaitBaseline = false
	}
	// Anyone who can push could have edited a proposal, so it never stands in for a baseline that the workflow pins.
	if job.Edits.AwaitBaseline && s.measures() && files.baseline.ref == "" {
		s.borrowProposed(ctx, branch, *job)
	}
	return s.vetOldRequests(ctx, files, job.Settings)
}

// vetOldRequests holds the base's side of each pair to the rules for where a secret may go.
func (s *step) vetOldRequests(ctx context.Context, files fileChoice, settings suite.Settings) error {
	if !s.compared.changed {
		return nil
	}
	for _, p := range settings.Probes {
		if p.Edit != nil && p.Edit.Origin != nil {
			if err := refuseLinks(p.Edit.Origin.EndpointOf(*p.Edit.Before)); err != nil {
				return err
			}
		}
	}
	// An old request may go to an endpoint that none of the pull request's own probes names.
	sent := settings.Suite
	sent.Probes = probe.Requests(sent.Probes, false)
	return s.checkDestinations(ctx, sent, files)
}

// pairEdits reports whether each request that the pull request changes is accounted for.
func (s *step) pairEdits(ctx context.Context, files fileChoice, job *check.Job, accepted *baseline.File) bool {
	before, after, err := s.bothSuites(ctx, files)
	switch {
	case errors.Is(err, fs.ErrNotExist): // One side has no suite, so there is nothing to pair.
		return false
	case err != nil && files.base.api == nil: // There is no token or no base to ask with, so only the baseline can tell of an edit.
		s.compared.notices = append(s.compared.notices, "No request was compared with the base branch's: "+err.Error())
		return false
	case err != nil:
		job.Edits.Uncompared = err
		return false
	}
	edited := job.Settings.WithEdits(before, after)
	s.compared.notices = append(s.compared.notices, edited.UnsentNotes()...)
	chosen, _ := edited.ChosenProbes() // The check reports a name that is no probe's.
	var names []string
	for _, p := range slices.DeleteFunc(chosen, func(p suite.Probe) bool { return p.Edit == nil }) {
		names = append(names, p.Name)
	}
	switch s.compared.changed = len(names) > 0; {
	case len(names) == 0:
		job.Edits.Uncompared = edited.Uncompared()
		return true
	case targetsBase(s.run):
		// A request can spend without limit, and with extra_body it can steer a gateway that holds keys.
		s.compared.notices = append(s.compared.notices, fmt.Sprintf(
			"This pull request changes the request of %s, and that was not measured. "+
				"Only the base branch's requests are sent %s.", safe.CodeList(names), whereBaseRules(s.run)))
		job.Edits.Uncompared = errors.New("the pull request's new requests are never sent " + whereBaseRules(s.run))
		return true
	case files.suite.ref != "":
		s.compared.notices = append(s.compared.notices, fmt.Sprintf(
			"The new request of %s is the pull request's own. Its endpoint is that of %s.",
			safe.CodeList(names), files.suite.name))
	}
	job.Settings = edited
	for i, p := range edited.Probes {
		// The way past an old request that no longer works, as when its model was retired.
		if job.Edits.Accepted && job.Fits(accepted.Rounds(s.tag(ledger.Round{}), p.Name), p) {
			edited.Probes[i].Edit = nil
		}
		s.compared.paired = s.compared.paired || edited.Probes[i].Earlier() != nil
	}
	return true
}

// bothSuites reads what the base branch and the pull request ask.
func (s *step) bothSuites(ctx context.Context, files fileChoice) (before, after suite.Suite, err error) {
	own := s.ownSource()
	if targetsBase(s.run) && s.run.Change.HeadSHA != "" {
		own = s.sourceAt(s.run.Change.HeadSHA, "the pull request") // The checkout is usually the base branch.
	}
	if before, err = files.base.files(ctx).ReadRequests(s.in.suite); err == nil {
		after, err = own.files(ctx).ReadRequests(s.in.suite)
	}
	return before, after, err
}

// comparisonNotices returns what a reviewer should know of the comparison, given the check's error.
func (s *step) comparisonNotices(err error) []string {
	if s.compared.paired && errors.As(err, new(*probe.StopError)) || errors.As(err, new(*suite.AstrayError)) {
		return append(s.compared.notices, fmt.Sprintf(
			"If the old request cannot be sent, as when its model was retired or its server replaced, "+
				"record that probe's baseline in this pull request and add the label %s. The old request is then not sent.",
			safe.Code(s.in.acceptLabel)))
	}
	return s.compared.notices
}
