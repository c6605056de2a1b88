package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/git"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

var errInContainer = errors.New("the suite has `[serve]`, and the container action cannot build or start an app: " +
	"use the entry point that runs on the runner, by adding `/runner` to the action's name in `uses`")

// onRunner reports whether the composite entry point started the step.
func (s *step) onRunner() bool { return s.getenv("TOKENLAG_ON_RUNNER") != "" }

// startsApp reports whether the job runs the commands of [serve].
func (s *step) startsApp(job check.Job) bool {
	served, err := job.Settings.ServedEndpoints() // The job reports the error.
	return s.measures() && err == nil && len(served) > 0
}

// mayStartApp refuses where a stranger's code would run with the repository's secrets.
// That the suite is the base branch's is no help, since its commands run whatever was checked out.
func (s *step) mayStartApp(ctx context.Context) error {
	// What was deployed may be any pull request's commit, and is what the event checks out.
	unreviewed := targetsBase(s.run) || strings.HasPrefix(s.run.EventName, "deployment")
	if mayCheckOutAPullRequest(s.run) {
		head, _ := s.checkout().Commit(ctx, "HEAD") // Without Git, the files may be anyone's.
		unreviewed = head == "" || head != s.run.SHA
	}
	switch {
	case unreviewed:
		return fmt.Errorf("the commands of `[serve]` were not run, since on %s they could run a pull request's code "+
			"with the repository's secrets: check it on `pull_request`", safe.Code(s.run.EventName))
	case !s.onRunner():
		return errInContainer
	}
	return nil
}

func (s *step) checkout() git.Folder { return git.Folder(filepath.Dir(s.in.suite)) }

// startsBase reports whether the job is a pull request's app beside its base's. A sweep can only be compared with a baseline.
func (s *step) startsBase(job check.Job) bool {
	choices := job.Settings.Choices
	return s.run.Change != nil && s.startsApp(job) && choices.Against.URL == "" && !choices.Sweep
}

// besideBase returns the job side by side with the app of the commit that the pull request is merged into.
func (s *step) besideBase(ctx context.Context, files fileChoice, job check.Job) (check.Job, error) {
	base, err := s.baseCommit(ctx)
	if err != nil {
		return job, err
	}
	if files.suite.ref != "" {
		if job, err = s.withOwnApp(ctx, job); err != nil {
			return job, err
		}
	}
	if job, err = job.AgainstRef(ctx, s.in.suite, base); err != nil {
		return job, err
	}
	s.compared.notices = append(s.compared.notices, job.Settings.UnsentNotes()...)
	s.compared.changed = slices.ContainsFunc(job.Settings.Probes, func(p suite.Probe) bool { return p.Edit.String() != gate.Unchanged })
	return job, s.vetOldRequests(ctx, files, job.Settings)
}

// withOwnApp gives the suite that baseline-ref pins what the pull request asks, and how it starts its app.
func (s *step) withOwnApp(ctx context.Context, job check.Job) (check.Job, error) {
	own, err := s.ownSource().files(ctx).ReadRequests(s.in.suite)
	if err != nil {
		return job, err
	}
	job.Settings = job.Settings.WithEdits(job.Settings.Suite, own)
	job.Settings.Serve = cmp.Or(own.Serve, job.Settings.Serve)
	// Pairing with the base's commit makes each probe's edit anew, without these findings.
	job.Edits.Uncompared = job.Settings.Uncompared()
	chosen, _ := job.Settings.ChosenProbes() // The check reports a name that is no probe's.
	return job, job.Settings.CheckPrivacy(chosen)
}

// baseCommit returns the commit from which the checkout differs by the pull request alone.
// The event's base can be older than the one in the merge that is checked out.
func (s *step) baseCommit(ctx context.Context) (string, error) {
	checkout, change := s.checkout(), s.run.Change
	parents, err := checkout.Parents(ctx, "HEAD")
	if err != nil {
		return "", fmt.Errorf("`[serve]` needs the repository as a Git clone (%w): install Git before the step that checks it out", err)
	}
	if len(parents) == 2 && parents[1] == change.HeadSHA {
		return parents[0], nil
	}
	if change.Base == "" {
		return "", errNoBase
	}
	// The pull request's own head is checked out, as on Gitea. It lacks what the base branch has gained since they parted.
	base := change.Base
	if parted, err := checkout.Line(ctx, "merge-base", "--end-of-options", "HEAD", base); err == nil {
		base = parted
	}
	if head, _ := checkout.Commit(ctx, "HEAD"); strings.EqualFold(head, base) {
		return "", errors.New("the checkout holds the base branch and not the pull request: remove `ref` from the step that checks it out")
	}
	return base, nil
}
