package action

import (
	"fmt"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

var proposing = with{"propose": "true"}

// night checks a round on a schedule.
func (w *workflow) night(r round, more ...with) finished {
	w.Helper()
	w.onMain("schedule")
	return w.check(r, more...)
}

// onlyIssue returns the one issue or pull request that there must be.
func (w *workflow) onlyIssue() *fakegithub.Issue {
	w.Helper()
	if len(w.api.Issues) != 1 {
		w.Fatalf("there are %d issues and pull requests, want 1", len(w.api.Issues))
	}
	return w.api.Issues[0]
}

func TestOneIssueUntilThreePassesInARow(t *testing.T) {
	w := gated(t)
	w.night(steady).want(exit.OK, "pass")
	w.night(slow).want(exit.Failed, "regression")
	issue := w.onlyIssue()
	testkit.WantIn(t, issue.Title, "regression", hostedTag)

	w.night(steady)
	w.night(steady)
	testkit.WantIn(t, issue.Body, "Passes so far: 2")
	w.night(rerouted).want(exit.OK, "reroute")
	testkit.WantIn(t, issue.Title+issue.Body, "model reroute", "`model-b`", "Passes so far: 0")

	for passes := 1; passes <= 3; passes++ {
		w.night(steady)
		if w.onlyIssue().Closed != (passes == 3) {
			t.Fatalf("after %d passes: %+v", passes, issue)
		}
	}
	testkit.WantIn(t, issue.Body, "Resolved")
	w.night(slow)
	if len(w.api.Issues) != 2 || !issue.Closed {
		t.Error("new trouble did not get a new issue")
	}
}

func TestAnExpiredKeyOpensTheIssue(t *testing.T) {
	w := gated(t)
	w.writeSuite(w.endpoint(upstream.New(upstream.Config{Key: "the-new-key"})))
	w.onMain("schedule")
	w.step(with{"api-key": apiKey}).want(exit.Inconclusive, "inconclusive")
	testkit.WantIn(t, w.onlyIssue().Body, "401", "api-key")
	w.night(steady)
	testkit.WantIn(t, w.onlyIssue().Body, "Passes so far: 1")
}

func TestIssueInput(t *testing.T) {
	w := gated(t)
	w.night(slow, with{"issue": "never"})
	w.onMain("push")
	w.check(slow)
	if len(w.api.Issues) > 0 {
		t.Fatalf("an issue was opened: %+v", w.api.Issues[0])
	}
	w.check(slow, with{"issue": "always"})
	w.onlyIssue()

	delete(w.api.Permissions, "issues")
	testkit.WantIn(t, w.night(slow).want(exit.Failed, "regression").annotations("warning"), "issues: write")
}

func (w *workflow) wantRounds(branch, probe string, want int) {
	w.Helper()
	if got := len(w.baselineOn(branch).Rounds(hostedTag, probe)); got != want {
		w.Fatalf("%s has %d rounds of %s, want %d", branch, got, probe, want)
	}
}

func TestPassingRoundsCollectInOnePullRequest(t *testing.T) {
	both := []string{"chat", "tools"}
	w := gated(t, both...)
	committed := testkit.ReadFile(w, baselineFile)
	quietly := with{"propose": "true", "issue": "never"}

	first := w.night(round{probes: both}, quietly).want(exit.OK, "pass")
	pull := w.onlyIssue()
	testkit.WantIn(t, first.outputs["pull-request"], fmt.Sprint("/pull/", pull.Number))

	w.api.Commit(fakegithub.DefaultBranch, fakegithub.Files{"main.go": "package main"})
	w.night(round{probes: both}, quietly)
	w.night(round{probes: both, ttftOf: map[string]float64{"tools": 600}}, quietly).want(exit.Failed, "regression")
	suspect := w.night(round{probes: both, ttft: 232}, quietly).want(exit.OK, "pass")
	testkit.WantIn(t, suspect.summary, "suspect")

	w.wantRounds(w.onlyIssue().Head, "chat", 6)
	w.wantRounds(pull.Head, "tools", 5)
	w.wantRounds(fakegithub.DefaultBranch, "chat", 3)
	if testkit.ReadFile(w, baselineFile) != committed || pull.Closed || w.api.Files(pull.Head)["main.go"] == "" {
		t.Errorf("the checkout changed, or the pull request fell behind or was closed: %+v", pull)
	}

	w.api.Merge(pull)
	w.night(round{probes: both}, quietly)
	w.wantRounds(w.api.Issues[1].Head, "chat", 7)
}

func TestWaitingRoundsAreDropped(t *testing.T) {
	t.Run("when their pull request is closed", func(t *testing.T) {
		w := gated(t)
		w.night(steady, proposing)
		w.api.Close(w.onlyIssue())
		w.night(steady, proposing)
		w.wantRounds(w.api.Issues[1].Head, "chat", 4)
	})
	t.Run("when the baseline is reset", func(t *testing.T) {
		w := gated(t)
		earlier := w.ledger(steady)
		w.night(steady, proposing)
		w.step(with{"mode": "record", "reset": "true", "ledger": earlier}).want(exit.OK, "recorded")
		w.commit(baselineFile)
		w.night(steady, proposing)
		w.wantRounds(w.onlyIssue().Head, "chat", 2)
	})
}

func TestRoundsCollectOnTheBranchWhereNoPullRequestMayBeOpened(t *testing.T) {
	w := gated(t)
	w.api.ForbidPullRequests = true
	w.night(steady, proposing)
	testkit.WantIn(t, w.night(steady, proposing).want(exit.OK, "pass").summary, "/compare/main...tokenlag/nightly-")
	w.wantRounds(w.proposedBranch(), "chat", 5)

	w.api.Permissions["contents"] = "read"
	testkit.WantIn(t, w.night(steady, proposing).want(exit.OK, "pass").annotations("warning"), "contents: write")
}
