package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

// The history's branch holds a file of rounds for each month, so that a night uploads little, and the page.
const (
	monthLayout = "rounds/2006-01.jsonl"
	historyPage = "index.html"
	// monthsRead bounds what a step downloads. Older files stay on the branch.
	monthsRead = 24

	ownBranchMend = "name a branch of its own, such as tokenlag-history"
)

var monthFile = regexp.MustCompile(`^rounds/\d{4}-\d\d\.jsonl$`)

// keepingEvents leaves out those that can run a pull request's code on the default branch, such as a comment.
var keepingEvents = []string{"schedule", "workflow_dispatch", "repository_dispatch", "push"}

// recall gives a check the rounds on the history's branch, and adds its own there.
// Nothing that goes wrong here touches the verdict.
func (s *step) recall(ctx context.Context, outcome *check.Outcome, stopped error) {
	keeps := s.run.Change == nil && slices.Contains(keepingEvents, s.run.EventName)
	troubled := stopped == nil && outcome.Verdict != gate.Pass
	if s.in.historyBranch == "" || ctx.Err() != nil || !keeps && !troubled {
		return
	}
	what, permission := "The history was not read", "`contents: read`"
	if keeps {
		what, permission = "The round was not added to the history", "`contents: write`"
	}
	err := s.useHistory(ctx, outcome, stopped, keeps)
	if github.Unsupported(err) {
		s.warn(what, fmt.Errorf("this server's API cannot make commits, so remove `history-branch` (%w)", err))
	} else {
		s.warn(what, s.explain(err, permission))
	}
}

func (s *step) useHistory(ctx context.Context, outcome *check.Outcome, stopped error, keeps bool) error {
	if s.api == nil {
		return s.noAPI
	}
	api, ctx := s.api, github.Sparing(ctx)
	branch, err := api.OpenBranch(ctx, s.in.historyBranch)
	if err != nil {
		return err
	}
	log, err := readHistory(ctx, branch)
	if err != nil {
		return err
	}
	outcome.Past.Add(log)
	outcome.Past.Suite, outcome.Past.Proposed = s.suiteInHistory(), s.run.Change != nil
	if !keeps {
		return nil
	}

	rounds, err := s.roundsToKeep(ctx, *outcome, stopped)
	if err != nil || len(rounds) == 0 {
		return err
	}
	if keeps, err = s.mayKeep(ctx, api); err != nil || !keeps {
		return err
	}
	outcome.Past.Log.Keep(rounds...)
	message := fmt.Sprintf("Add the round of %s at %s", rounds[0].Time.Format(time.DateOnly), safe.Line(rounds[0].Tag))
	if err := branch.Commit(ctx, s.secrets.redact(message), func() (map[string]string, error) {
		return s.historyFiles(ctx, branch, rounds, outcome.Past.Options)
	}); err != nil {
		return err
	}
	fmt.Fprintf(s.log, "The round is kept on the branch %s.\n", safe.Code(s.in.historyBranch))
	s.warn("The history's page was not published", branch.Publish(ctx))
	return nil
}

// suiteInHistory keeps apart the probes of two suites that have one name.
func (s *step) suiteInHistory() string {
	if s.in.suite == suite.DefaultFile {
		return ""
	}
	return filepath.ToSlash(s.in.suite)
}

func (s *step) mayKeep(ctx context.Context, api *github.Client) (bool, error) {
	usual, err := api.DefaultBranch(ctx)
	own, _ := s.branch()
	switch {
	case err != nil:
		return false, err
	case s.in.historyBranch == usual:
		return false, errors.New("`history-branch` is the default branch: " + ownBranchMend)
	case own != usual:
		fmt.Fprintf(s.log, "The round is not added to the history, which keeps only runs on %s.\n", safe.Code(usual))
		return false, nil
	}
	return true, nil
}

func readHistory(ctx context.Context, branch *github.Branch) (*history.Log, error) {
	log := new(history.Log)
	months := slices.DeleteFunc(branch.Paths(), func(path string) bool { return !monthFile.MatchString(path) })
	for _, path := range months[max(len(months)-monthsRead, 0):] {
		file, err := branch.Read(ctx, path)
		if err == nil {
			err = log.AddKept(path, file)
		}
		if err != nil {
			return nil, err
		}
	}
	return log, nil
}

// roundsToKeep sums up the step's own ledger, which also has the rows of a round that stopped.
func (s *step) roundsToKeep(ctx context.Context, outcome check.Outcome, stopped error) ([]history.Kept, error) {
	log, err := history.Read(ctx, []string{s.results.Ledger()}, func(string) {})
	if err != nil {
		return nil, err
	}
	verdicts := map[[2]string]gate.Verdict{}
	for _, result := range outcome.Probes {
		verdicts[[2]string{result.Input.Tag, result.Input.Key}] = result.Verdict
	}
	rounds := log.Rounds()
	for i := range rounds {
		round := &rounds[i]
		round.Suite, round.Commit = s.suiteInHistory(), cmp.Or(round.Commit, s.commit())
		round.Verdict = verdicts[[2]string{round.Tag, round.Probe}]
		if stopped != nil {
			round.Verdict = gate.Inconclusive
		}
		if round.Time.IsZero() {
			round.Time = time.Now().UTC().Truncate(time.Second)
		}
	}
	return rounds, nil
}

// historyFiles returns what the rounds change on the branch: nothing, if it has them already.
func (s *step) historyFiles(
	ctx context.Context, branch *github.Branch, rounds []history.Kept, options history.Options,
) (map[string]string, error) {
	log, err := readHistory(ctx, branch)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, round := range rounds {
		if log.Has(round) {
			continue
		}
		path := round.Time.Format(monthLayout)
		if _, begun := files[path]; !begun {
			file, err := branch.Read(ctx, path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			if files[path], err = history.TextToAppendTo(file); err != nil {
				return nil, err
			}
		}
		line, err := round.Line()
		if err != nil {
			return nil, err
		}
		files[path] += s.secrets.redact(line)
		log.Keep(round)
	}
	if len(files) == 0 {
		return nil, nil
	}
	theirs, err := pageOfAnotherSite(ctx, branch)
	if err != nil {
		return nil, err
	}
	if theirs != "" {
		inUse := fmt.Errorf("the branch %s may serve another site, whose %s would be lost: %s",
			safe.Code(s.in.historyBranch), safe.Code(theirs), ownBranchMend)
		if !slices.ContainsFunc(branch.Paths(), monthFile.MatchString) {
			return nil, inUse
		}
		s.warn("The history's page was not written", inUse)
		return files, nil
	}
	var page strings.Builder
	shown := view.History{Result: log.Analyse(options), Repository: s.run.ServerURL + "/" + s.run.Repository}
	err = render.WriteHTML(&page, shown.Page())
	files[historyPage], files[".nojekyll"] = s.secrets.redact(page.String()), "GitHub Pages serves these files as they are.\n"
	return files, err
}
