package action

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tokenlag/tokenlag/internal/action/scaffold"
	"github.com/tokenlag/tokenlag/internal/results"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (s *step) remedies() view.Remedies {
	workflow, err := os.ReadFile(s.baselineWorkflow())
	if err != nil || s.run.RunID == "" {
		return ledgerRemedies{baseline: filepath.ToSlash(s.in.baseline)}
	}
	remedies := workflowRemedies{server: s.server(), target: s.target, runID: s.run.RunID}
	// The workflow for a server without artifacts cannot take another run's ledger, and refuses that input.
	if bytes.Contains(workflow, []byte("inputs:")) && !bytes.Contains(workflow, []byte("run-id:")) {
		remedies.runID = ""
	}
	return remedies
}

// server tells Gitea by the address of its API. The remedies are the same for both kinds of GitHub.
func (s *step) server() scaffold.Server {
	if strings.HasSuffix(strings.TrimSuffix(s.run.APIURL, "/"), "/api/v1") {
		return scaffold.Gitea
	}
	return scaffold.GitHub
}

func (s *step) baselineWorkflow() string {
	return filepath.Join(s.server().WorkflowFolder(), scaffold.BaselineWorkflow)
}

// A target is the branch that the baseline's workflow is to be run on.
type target struct {
	// branch is empty for the default one.
	branch string
	// awaitsMerge marks a pull request that brings the workflow itself.
	awaitsMerge bool
}

// findTarget says where a new baseline belongs: with the change that calls for it, if that
// is a branch of this repository. A branch older than the set-up will not do. The workflow
// cannot be started there, and a baseline added there would conflict with the base's.
func (s *step) findTarget(ctx context.Context) target {
	change := s.run.Change
	if change == nil {
		branch, _ := s.branch()
		return target{branch: branch}
	}
	onBase := target{branch: change.BaseBranch}
	workflow := s.baselineWorkflow()
	if _, err := os.Stat(workflow); err != nil {
		return onBase
	}
	base, head := s.sourceAt(change.Base, "the base branch"), s.sourceAt(cmp.Or(change.HeadSHA, change.HeadBranch), "the pull request")
	switch {
	case onlyIn(ctx, head, base, workflow):
		return target{awaitsMerge: true}
	case change.Fork, change.HeadBranch == "", onlyIn(ctx, base, head, workflow):
		return onBase
	case head.has(ctx, workflow) && onlyIn(ctx, base, head, s.in.baseline):
		return onBase
	}
	return target{branch: change.HeadBranch}
}

// onlyIn reports whether one source has a file and the other has not. Both
// must be asked, since GitHub also says "not found" to a token that may not look.
func onlyIn(ctx context.Context, one, other source, path string) bool {
	_, err := other.fetch(ctx, path)
	return errors.Is(err, fs.ErrNotExist) && one.has(ctx, path)
}

func (from source) has(ctx context.Context, path string) bool {
	_, err := from.fetch(ctx, path)
	return err == nil
}

// workflowRemedies start the workflow that init writes.
type workflowRemedies struct {
	server scaffold.Server
	target func() target
	// runID is empty where the workflow has to measure anew.
	runID string
}

func (w workflowRemedies) Record(probes []string) view.Step {
	list, on := suite.JoinNames(probes...), w.target()
	var first string
	if on.awaitsMerge {
		first = "first merge this pull request, since a workflow can be started only once it is on the default branch. Then "
	}
	if !w.server.HasCLI() {
		branch := "the default branch"
		if on.branch != "" {
			branch = safe.Code(on.branch)
		}
		start := fmt.Sprintf("start %s for %s on the repository's Actions page", safe.Code(scaffold.BaselineWorkflow), branch)
		return view.Step{Text: first + start + ", and merge the branch that it pushes. Give it these probes:", Command: list}
	}
	command := "gh workflow run " + scaffold.BaselineWorkflow
	if on.branch != "" {
		command += " --ref " + safe.ShellWord(on.branch)
	}
	command += " -f " + safe.ShellWord("probes="+list)
	return view.Step{Text: first + "run this and merge the pull request that it opens:", Command: command}
}

func (w workflowRemedies) Replace(probes []string) view.Step {
	step := w.Record(probes)
	if w.runID == "" || !w.server.HasCLI() {
		return step
	}
	step.Command += " -f run-id=" + safe.ShellWord(w.runID)
	if !w.target().awaitsMerge {
		step.Text = "record this run's ledger with a reset. Run this and merge the pull request that it opens:"
	}
	return step
}

// ledgerRemedies serve a repository without that workflow. They start from the
// run's ledger, since a round measured on a laptop would not hold on the runner.
type ledgerRemedies struct{ baseline string }

const fetchLedger = "upload the step's `ledger` output as an artifact, download it, run this and commit the baseline:"

func (l ledgerRemedies) Record(probes []string) view.Step {
	return view.Step{
		Text:    "run this Action with `mode: record` and `propose: true` (`tokenlag init` writes a workflow that does). Or " + fetchLedger,
		Command: l.command(probes),
	}
}

func (l ledgerRemedies) Replace(probes []string) view.Step {
	return view.Step{Text: fetchLedger, Command: l.command(probes) + " --reset"}
}

func (l ledgerRemedies) command(probes []string) string {
	command := "tokenlag record --ledger " + results.LedgerFile
	if l.baseline != suite.DefaultBaseline {
		command += " --baseline " + safe.ShellWord(l.baseline)
	}
	for _, probe := range probes {
		command += " --probe " + safe.ShellWord(suite.JoinNames(probe))
	}
	return command
}
