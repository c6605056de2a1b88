// Package action is tokenlag as a step of a GitHub workflow. It turns the inputs
// into the job that the command line runs too, and carries the result to the
// runner, the pull request or the nightly issue.
package action

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/action/runner"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/results"
	"github.com/tokenlag/tokenlag/internal/view"
)

// A step is one run of the Action.
type step struct {
	runner   *runner.Runner
	run      runner.Context
	in       inputs
	getenv   func(string) string
	secrets  *secrets
	log      io.Writer
	results  results.Folder
	compared comparison
	// unclaimed marks a preview that belongs to no open pull request.
	unclaimed bool
	// target asks the API, so it is looked for only when a command is printed.
	target func() target
	// checked is the job of a check, once it has one.
	checked check.Job
	// clientOptions apply to the requests that are timed.
	clientOptions []probe.Option

	// api is nil when GitHub cannot be asked, and noAPI then says why.
	api   *github.Client
	noAPI error
}

// A result is what the step has to tell.
type result struct {
	render.Output
	verdict string
	code    exit.Code
	// check is nil after recording or probing, unless that failed.
	check *view.Check
	// needsReview marks a pull request that alters its own gate, or whose slowdown was accepted.
	needsReview bool
	// proposal is the address of the pull request that was opened or updated.
	proposal string
}

// Run does the step in the workspace, which becomes the working directory.
// Whatever goes wrong, it writes the outputs and the summary.
//
// The log and the workflow commands share one stream, to keep their order.
func Run(ctx context.Context, getenv func(string) string, log io.Writer, options ...probe.Option) exit.Code {
	s := &step{runner: runner.New(getenv, log), getenv: getenv, clientOptions: options}
	s.secrets = &secrets{runner: s.runner}
	s.log = logWriter{to: log, secrets: s.secrets}
	s.target = sync.OnceValue(func() target { return s.findTarget(ctx) })

	var outcome result
	switch err := s.prepare(ctx); {
	case err != nil:
		outcome = s.failure(err)
	case s.in.mode == modeRecord:
		outcome = s.record(ctx)
	case s.in.mode == modeProbe:
		outcome = s.probe(ctx)
	default:
		outcome = s.check(ctx)
	}
	s.publish(outcome)
	// A cancelled run has nothing to say, and its successor may have commented already.
	if s.in.mode == modeCheck && ctx.Err() == nil {
		s.notify(ctx, outcome)
		s.pushFigures(ctx, outcome)
	}
	return outcome.code
}

// prepare reads the step's surroundings. It goes on after an error, which has to be reported with them.
func (s *step) prepare(ctx context.Context) error {
	var inputErr, eventErr error
	s.in, inputErr = readInputs(s.runner.Input)
	s.secrets.add(s.in.choices.Key, s.in.choices.Against.Key)
	s.secrets.known(s.in.token)
	s.hideDestinations()
	s.run, eventErr = s.runner.Context()
	s.api, s.noAPI = github.New(s.run.APIURL, s.run.Repository, s.in.token)

	if err := os.Chdir(cmp.Or(s.run.Workspace, ".")); err != nil {
		return fmt.Errorf("cannot enter GITHUB_WORKSPACE: %w", err)
	}
	s.in.suite, s.in.baseline = inWorkspace(s.in.suite), inWorkspace(s.in.baseline)
	var err error
	if s.results, err = newResults(); err != nil {
		s.warn("The ledger and the reports cannot be written", err)
	}
	if err := cmp.Or(inputErr, eventErr); err != nil || !s.isPreview() {
		return err
	}
	return s.followPreview(ctx)
}

// warn reports a fault that changes neither the verdict nor the exit code.
func (s *step) warn(what string, err error) {
	if err != nil {
		s.annotate(runner.Warning, fmt.Sprintf("%s: %v", what, err))
	}
}

func (s *step) annotate(level runner.Level, message string) {
	s.runner.Annotate(level, "tokenlag", s.secrets.redact(message))
}
