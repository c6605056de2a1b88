package action

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/tokenlag/tokenlag/internal/action/scaffold"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/view"
)

func (s *step) remedies() view.Remedies {
	byHand := ledgerRemedies{baseline: filepath.ToSlash(s.in.baseline)}
	if _, err := os.Stat(filepath.Join(".github", "workflows", scaffold.BaselineWorkflow)); err != nil || s.run.RunID == "" {
		return byHand
	}
	return workflowRemedies{branch: s.branchForBaseline(), runID: s.run.RunID}
}

// branchForBaseline is where a new baseline belongs: with the change that calls for
// it, if that is a branch of this repository. Empty is the default branch.
func (s *step) branchForBaseline() string {
	switch change := s.run.Change; {
	case change == nil:
		branch, _ := s.branch()
		return branch
	case change.Fork:
		return change.BaseBranch
	default:
		return cmp.Or(change.HeadBranch, change.BaseBranch)
	}
}

// workflowRemedies start the workflow that init writes.
type workflowRemedies struct{ branch, runID string }

func (w workflowRemedies) Record(probes []string) view.Step {
	return view.Step{Text: "run this and merge the pull request that it opens:", Command: w.command(probes)}
}

func (w workflowRemedies) Replace(probes []string) view.Step {
	return view.Step{
		Text:    "record this run's ledger with a reset. Run this and merge the pull request that it opens:",
		Command: w.command(probes) + " -f run-id=" + view.ShellWord(w.runID),
	}
}

func (w workflowRemedies) command(probes []string) string {
	command := "gh workflow run " + scaffold.BaselineWorkflow
	if w.branch != "" {
		command += " --ref " + view.ShellWord(w.branch)
	}
	return command + " -f " + view.ShellWord("probes="+strings.Join(probes, ","))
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
	command := "tokenlag record --ledger " + ledgerFile
	if l.baseline != suite.DefaultBaseline {
		command += " --baseline " + view.ShellWord(l.baseline)
	}
	for _, probe := range probes {
		command += " --probe " + view.ShellWord(probe)
	}
	return command
}
