package action

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/action/scaffold"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

const baselineWorkflow = ".github/workflows/" + scaffold.BaselineWorkflow

// setUp writes what init would, but for the suite.
func (w *workflow) setUp(server string) {
	testkit.WriteFile(w, suiteFile, "")
	_, err := scaffold.Write(scaffold.Options{Server: server})
	testkit.Must(w, err)
}

// onBranch starts the run of a pull request from the branch "feature" as it is now.
func (w *workflow) onBranch() {
	pull := w.api.AddIssue(fakegithub.Issue{Head: "feature", Base: fakegithub.DefaultBranch})
	side := func(branch string) object { return object{"ref": branch, "sha": w.api.Branches[branch]} }
	w.on("pull_request", "refs/pull/1/merge",
		object{"pull_request": object{"number": pull.Number, "head": side(pull.Head), "base": side(pull.Base)}})
}

var printedCommand = regexp.MustCompile("(?m)^(?:gh workflow run|tokenlag record) .*$")

func TestTheAcceptCommandNamesABranchThatCanTakeIt(t *testing.T) {
	const run = "gh workflow run tokenlag-baseline.yml "
	tests := map[string]struct {
		server string
		// The files that the default branch has before the other is made, those that it gets after, and the other's own.
		before, after, own []string
		want               string
	}{
		"a branch from after the set-up": {
			before: []string{baselineWorkflow, baselineFile}, want: run + "--ref feature -f probes=chat -f run-id=4242\n",
		},
		"a branch older than the set-up": {
			after: []string{baselineWorkflow, baselineFile}, want: run + "--ref main -f probes=chat -f run-id=4242\n",
		},
		"a branch older than the baseline": {
			before: []string{baselineWorkflow}, after: []string{baselineFile}, want: run + "--ref main ",
		},
		"the branch that brings the workflow": {
			before: []string{baselineFile}, own: []string{baselineWorkflow}, want: "first merge this pull request",
		},
		"a workflow without artifacts": {
			server: "enterprise", before: []string{baselineWorkflow, baselineFile}, want: run + "--ref feature -f probes=chat\n",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := newWorkflow(t)
			w.recordBaseline(steady)
			w.setUp(test.server)
			w.commit(test.before...)
			own := fakegithub.Files{"main.go": "slower"}
			for _, path := range test.own {
				own[path] = testkit.ReadFile(t, path)
			}
			w.api.Commit("feature", own)
			w.commit(test.after...)
			w.onBranch()
			w.check(slow).want(exit.Failed, "regression")
			testkit.WantIn(t, w.comment(), test.want)
		})
	}
}

func TestGiteaIsNotToldToRunGh(t *testing.T) {
	w := gated(t)
	w.setUp("gitea")
	w.env["GITHUB_API_URL"] = w.serve(http.StripPrefix("/api/v1", testkit.Proxy(w.api.URL, nil))) + "/api/v1"
	w.api.Commit("feature", nil)
	w.onBranch()
	w.check(slow).want(exit.Failed, "regression")
	testkit.WantIn(t, w.comment(), "for `feature` on the repository's Actions page")
	testkit.WantNotIn(t, w.comment(), "gh workflow")
}

func TestTheCommentsCommandAcceptsProbesOfAnyName(t *testing.T) {
	all := append([]string{"steady"}, testkit.AwkwardNames...)
	w := gated(t, all...)
	w.setUp("")
	w.onOwnPullRequest()
	rows := w.ledger(round{probes: all, ttft: 600, ttftOf: map[string]float64{"steady": 200}})
	w.step(with{"ledger": rows}).want(exit.Failed, "regression")

	var probes string
	for _, word := range testkit.ShellWords(t, printedCommand.FindString(w.comment())) {
		if list, found := strings.CutPrefix(word, "probes="); found {
			probes = list
		}
	}
	w.step(with{"mode": "record", "reset": "true", "ledger": rows, "probes": probes}).want(exit.OK, "recorded")
	w.commit(baselineFile)
	w.wantRounds(fakegithub.DefaultBranch, "steady", 3)
	for _, name := range testkit.AwkwardNames {
		w.wantRounds(fakegithub.DefaultBranch, name, 1)
	}
}

func TestTheCommandForADownloadedLedgerNamesAnyProbe(t *testing.T) {
	command := ledgerRemedies{baseline: baselineFile}.Replace(testkit.AwkwardNames).Command
	var named []string
	words := testkit.ShellWords(t, safe.Lines(command))
	for i, word := range words[:len(words)-1] {
		if word == "--probe" {
			named = append(named, suite.SplitNames(words[i+1])...)
		}
	}
	wantSame(t, "the probes", testkit.AwkwardNames, named)
}
