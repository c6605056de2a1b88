package action

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/serve"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

// check is the mode of that name.
func (s *step) check(ctx context.Context) result {
	files := s.chooseFiles(ctx)
	outcome, err := s.judge(ctx, files)
	if why := s.reasonToSkip(err); why != "" {
		return s.skipped(why, err)
	}
	renewal := s.renewBaseline(ctx, &outcome, err)
	s.recall(ctx, &outcome, err)
	if err != nil {
		outcome = outcome.After(err)
	}
	edits := s.describeEdits(ctx, files)
	notices := slices.Concat(s.mends(err), s.comparisonNotices(err), edits)
	checked := s.present(view.Check{Outcome: outcome, Notices: notices, Facts: files.facts()})
	checked.needsReview = len(edits) > 0 || s.compared.changed || outcome.AcceptsSlowdown()
	checked.After, checked.proposal = renewal.After, renewal.proposal
	if beforeRelease(s.run) {
		checked.Before = s.releaseChecklist(outcome, time.Now())
	}
	if s.in.propose {
		s.warn("The passing round was not proposed", s.proposePassing(ctx, &checked))
	}
	return checked
}

func (s *step) judge(ctx context.Context, files fileChoice) (check.Outcome, error) {
	file, err := s.chosenSuite(ctx, files)
	if err != nil {
		return check.Outcome{}, err
	}
	job, err := s.job(ctx, file)
	if errors.Is(err, errNoEndpoint) && files.suite.ref != "" {
		err = fmt.Errorf("%s has no %s that names an endpoint", files.suite.name, safe.Code(s.in.suite))
	}
	if err != nil {
		return check.Outcome{}, err
	}
	job.Edits.Accepted = files.accepted || s.hasAcceptLabel(ctx)
	accepted := new(baseline.File)
	if s.startsBase(job) {
		job, err = s.besideBase(ctx, files, job)
	} else if accepted, err = files.baseline.baseline(ctx, s.in.baseline); err == nil {
		err = s.followEdits(ctx, files, &job, accepted)
	}
	if err != nil {
		return check.Outcome{}, err
	}
	s.checked = job
	outcome, err := job.Check(ctx, accepted)
	s.keepRows(outcome.Rounds()...)
	if address, unfit := url.Parse(job.Settings.Endpoint.URL); unfit == nil && !s.measures() && beforeRelease(s.run) {
		outcome.URLs = []string{safe.URL(address, s.secrets.values...)}
	}
	return outcome, err
}

// present lays out a check for the readers of a workflow.
func (s *step) present(checked view.Check) result {
	checked.Place, checked.Remedies = setting.Workflow, s.remedies()
	if s.run.Change != nil {
		checked.AcceptLabel, checked.OnPullRequest = s.in.acceptLabel, true
	}
	if commit := s.commit(); commit != "" {
		checked.Facts = append(checked.Facts, "commit "+safe.Code(commit[:min(len(commit), 12)]))
	}
	return result{Output: render.Output{Result: checked}, verdict: string(checked.Verdict), code: checked.ExitCode(), check: &checked}
}

// commit is the one that a person would know: of a pull request its head, not the test merge.
func (s *step) commit() string {
	if change := s.run.Change; change != nil && change.HeadSHA != "" {
		return change.HeadSHA
	}
	return s.run.SHA
}

// failure is the result of a step that came to nothing.
func (s *step) failure(err error) result {
	if why := s.reasonToSkip(err); why != "" {
		return s.skipped(why, err)
	}
	return s.present(view.Check{Outcome: check.Unable(err), Notices: s.mends(err)})
}

func (s *step) skipped(why string, err error) result {
	return s.present(view.Check{Outcome: check.Skip(why, err)})
}

func passSecret(variable string) []string {
	return []string{fmt.Sprintf("In a workflow, store it as a secret and pass it in the step's `env`, as `%s: ${{ secrets.%[1]s }}`. "+
		"A secret that does not exist arrives empty.", variable)}
}

// mends says what to change in the workflow, for errors whose own words do not.
func (s *step) mends(err error) []string {
	if missing, ok := errors.AsType[*serve.MissingError](err); ok {
		return passSecret(missing.Variable)
	}
	if missing, ok := errors.AsType[*probe.MissingSecretError](err); ok && missing.Variable != "" {
		return passSecret(missing.Variable)
	} else if ok {
		return []string{"In a workflow, have an earlier step write the file from a secret. " +
			"The container action sees only the files of the workspace."}
	}
	if errors.Is(err, probe.ErrNoKey) {
		return []string{"In a workflow, store the key as a secret and pass it as the `api-key` input. " +
			"A secret that does not exist arrives empty."}
	}
	if _, refused := errors.AsType[*check.ResetError](err); refused {
		return []string{"To start those probes' baseline anew, set `reset: true` and name them in `probes`."}
	}
	if stop, ok := errors.AsType[*probe.StopError](err); ok && stop.Loopback() && !s.onRunner() {
		return []string{"Inside a container action, `localhost` is the action's own container, not the runner. " +
			"Reach a service container by its name. For a server that a step started, use the entry point that runs on the runner: " +
			"add `/runner` to the action's name in `uses`."}
	}
	return nil
}
