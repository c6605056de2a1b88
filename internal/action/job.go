package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

// defaultDeadline lets a check report before a job's usual limit of an hour cancels it.
const defaultDeadline = 45 * time.Minute

var errNoEndpoint = errors.New("there is no endpoint to probe")

// job applies the inputs to a suite.
func (s *step) job(ctx context.Context, file suite.Suite) (check.Job, error) {
	choices := s.in.choices
	job := check.Job{Traces: s.in.traces, Meter: progress.New(s.log), Withheld: []string{s.in.token, s.in.webhook}}
	job.LoadWatcher = view.LoadProgress(job.Meter.Say)
	if choices.OnReroute == "" && beforeRelease(s.run) {
		choices.OnReroute = suite.RerouteFail
	}
	file.Gate.Deadline = cmp.Or(file.Gate.Deadline, defaultDeadline)
	var err error
	if s.measures() {
		choices.Tag = s.tag(ledger.Round{})
		if commit := s.commit(); commit != "" {
			choices.Labels = map[string]string{"commit": commit} // by which history names a change
		}
		job.Out = s.results.Ledger()
		job.ClientOptions = append([]probe.Option{probe.WithKeyWatcher(func(key string) { s.secrets.add(key) })}, s.clientOptions...)
		for _, variable := range file.KeyVariables() {
			s.secrets.add(s.getenv(variable))
		}
	} else if job.Ledgers, err = findLedgers(s.in.ledgers); err != nil {
		return job, err
	}
	if job.Settings, err = suite.Resolve(file, choices, s.suiteEnvironment); err != nil {
		return job, err
	}
	if s.measures() && job.Settings.Endpoint.URL == "" && len(file.Endpoints) == 0 {
		return job, fmt.Errorf("%w: set the `url` and `model` inputs, "+
			"or check out the repository first and have %s name one (`tokenlag init` writes it)",
			errNoEndpoint, safe.Code(s.in.suite))
	}
	if s.startsApp(job) {
		return job, s.mayStartApp(ctx)
	}
	return job, nil
}

// measures reports whether the rows come from the endpoint, and not from a ledger.
func (s *step) measures() bool { return len(s.in.ledgers) == 0 }

// unreadTag stands for the tag of rows that could not be read.
const unreadTag = "(unread ledger)"

// followsUnread reports whether the step has read its tag from a ledger, which another run may fail to do.
func (s *step) followsUnread(round ledger.Round) bool {
	return !s.measures() && s.in.choices.Tag == "" && s.tag(round) != unreadTag
}

// tag returns the round's tag or, when no round came about, the one it would have had.
func (s *step) tag(round ledger.Round) string {
	tag := cmp.Or(round.Tag, s.in.choices.Tag)
	if tag == "" && !s.measures() {
		// The check has reported whatever is wrong with them.
		paths, _ := findLedgers(s.in.ledgers)
		rows, _ := ingest.Read(paths, func(string) {})
		if rounds := ledger.Rounds(rows); len(rounds) > 0 {
			return rounds[len(rounds)-1].Tag
		}
		return unreadTag
	}
	return cmp.Or(tag, runnerTag(s.run))
}

// suiteEnvironment hides the variables that workflows set for other ends.
func (s *step) suiteEnvironment(name string) string {
	switch name {
	case "CHAT_URL", "MODEL_ID", "TAG":
		return ""
	}
	return s.getenv(name)
}
