package action

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/action/scaffold"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/results"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// The inputs of the last step of the workflow that init writes.
func proposeDownloaded(probes string) with {
	return with{"mode": "record", "ledger": "tokenlag-ledgers", "probes": probes, "reset": "true", "propose": "true"}
}

func (w *workflow) proposedBranch() string {
	w.Helper()
	for branch := range w.api.Branches {
		if strings.HasPrefix(branch, "tokenlag/") {
			return branch
		}
	}
	w.Fatal("no branch was pushed")
	return ""
}

func TestThreeJobsRecordTheFirstBaseline(t *testing.T) {
	w := newWorkflow(t)
	w.writeSuite(w.endpoint(upstream.New(upstream.Config{Key: apiKey})))
	w.commit(suiteFile, "prompt.txt")
	w.onMain("workflow_dispatch")
	for job := range 3 {
		measured := w.step(with{"mode": "probe", "api-key": apiKey}).want(exit.OK, "measured")
		testkit.WriteFile(w, fmt.Sprintf("tokenlag-ledgers/tokenlag-round-%d/%s", job, results.LedgerFile),
			testkit.ReadFile(w, measured.outputs["ledger"]))
	}
	proposed := w.step(proposeDownloaded("")).want(exit.OK, "recorded")

	pull := w.onlyIssue()
	w.wantRounds(pull.Head, "chat", 3)
	testkit.WantIn(t, proposed.summary, proposed.outputs["pull-request"], "/pull/1")
	if pull.Base != fakegithub.DefaultBranch || w.api.Branches[pull.Base] != w.env["GITHUB_SHA"] {
		t.Errorf("the default branch moved, or is not the base: %+v", pull)
	}
}

func TestAnIntendedSlowdownIsAcceptedAsTheCommentSays(t *testing.T) {
	both := []string{"chat", "tools"}
	slower := round{probes: both, ttftOf: map[string]float64{"tools": 600}}
	w := gated(t, both...)
	testkit.WriteFile(w, ".github/workflows/"+scaffold.BaselineWorkflow, "")
	w.onOwnPullRequest()
	failed := w.check(slower).want(exit.Failed, "regression")
	accepting := regexp.MustCompile(`gh workflow run tokenlag-baseline.yml --ref (\S+) -f probes=(\S+) -f run-id=4242\n`)
	command := accepting.FindStringSubmatch(w.comment())
	if command == nil {
		t.Fatalf("no command in:\n%s", w.comment())
	}
	pullRequestRun := maps.Clone(w.env)

	testkit.Must(w, os.CopyFS("tokenlag-ledgers", os.DirFS(failed.outputs["results"])))
	w.on("workflow_dispatch", "refs/heads/"+command[1], object{})
	w.env["GITHUB_SHA"] = w.api.Commit(command[1], nil)
	w.step(proposeDownloaded(command[2])).want(exit.OK, "recorded")
	proposal := w.api.Issues[1]
	w.wantRounds(proposal.Head, "tools", 1)
	w.wantRounds(proposal.Head, "chat", 3)

	w.api.Merge(proposal)
	testkit.WriteFile(w, baselineFile, w.api.Files("feature")[baselineFile])
	w.env = pullRequestRun
	w.check(slower).want(exit.OK, "pass")
	testkit.WantIn(t, w.comment(), "Resolved", "changes the baseline")
}

func TestARefusedPullRequestLeavesTheLinkAndTheSetting(t *testing.T) {
	w := newWorkflow(t)
	w.api.ForbidPullRequests = true
	w.onMain("workflow_dispatch")
	done := w.check(round{tag: "my runner: #1"}, with{"mode": "record", "propose": "true"}).want(exit.OK, "recorded")
	for _, shown := range []string{done.summary, done.annotations("warning")} {
		testkit.WantIn(t, shown, "/acme/app/compare/main..."+w.proposedBranch(), "Allow GitHub Actions to create and approve pull requests")
	}
}

func TestARecordingThatCannotBeProposedFails(t *testing.T) {
	w := newWorkflow(t)
	inputs := with{"mode": "record", "propose": "true"}
	w.onOwnPullRequest()
	testkit.WantIn(t, w.check(steady, inputs).want(exit.Inconclusive, "inconclusive").summary, "needs a run on a branch")

	w.onMain("workflow_dispatch")
	w.api.Permissions["contents"] = "read"
	testkit.WantIn(t, w.check(steady, inputs).want(exit.Inconclusive, "inconclusive").summary, "`contents: write`")
	testkit.WantIn(t, w.step(proposeDownloaded("")).want(exit.Inconclusive, "inconclusive").summary, "no ledger at tokenlag-ledgers")
}

func TestOnlyALaterBaselineIsInPlaceOfTheOldOnes(t *testing.T) {
	const replaced = "in place of the old ones"
	w := newWorkflow(t)
	reset := with{"mode": "record", "reset": "true"}
	testkit.WantNotIn(t, w.check(steady, reset).want(exit.OK, "recorded").summary, replaced)
	testkit.WantNotIn(t, w.check(round{tag: "europe"}, reset).want(exit.OK, "recorded").summary, replaced)
	testkit.WantIn(t, w.check(steady, reset).want(exit.OK, "recorded").summary, replaced)
}

func TestASecondRecordingKeepsTheRoundsThatWait(t *testing.T) {
	for name, start := range map[string]func(*testing.T) (*workflow, int){
		"the first baseline": func(t *testing.T) (*workflow, int) { return newWorkflow(t), 0 },
		"a later one":        func(t *testing.T) (*workflow, int) { return gated(t), 3 },
	} {
		t.Run(name, func(t *testing.T) {
			w, committed := start(t)
			for range 2 {
				testkit.Must(w, os.RemoveAll(baselineFile))
				w.onMain("workflow_dispatch")
				w.check(steady, with{"mode": "record", "propose": "true"}).want(exit.OK, "recorded")
			}
			w.wantRounds(w.onlyIssue().Head, "chat", committed+2)
		})
	}
}

func TestStepsWithOtherProbesShareTheFreshBaseline(t *testing.T) {
	withApp(t, otherProbe, func(t *testing.T, a app) {
		a.api.Commit(fakegithub.DefaultBranch, fakegithub.Files{suiteFile: strings.Replace(a.suite, "'model'", "'larger'", 1)})
		a.onMain("schedule")
		for _, probe := range []string{"chat", "other"} {
			a.step(proposing.and("probes", probe)).want(exit.OK, "measured")
		}
		old, fresh := a.baselineOn(fakegithub.DefaultBranch), a.baselineOn(a.freshProposal().Head)
		for _, probe := range []string{"chat", "other"} {
			if fresh.Rounds(hostedTag, probe)[0].ID == old.Rounds(hostedTag, probe)[0].ID {
				t.Errorf("the proposal has no fresh baseline of %s", probe)
			}
		}
	})
}

// and returns the inputs with one more.
func (inputs with) and(name, value string) with {
	more := maps.Clone(inputs)
	more[name] = value
	return more
}
