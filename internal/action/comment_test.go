package action

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

func TestOneCommentFollowsThePullRequest(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()

	quiet := w.check(steady).want(exit.OK, "pass")
	w.wantNoComment()
	testkit.WantIn(t, quiet.summary, "Pass")
	testkit.WantNotIn(t, quiet.log, "::")

	failed := w.check(slow).want(exit.Failed, "regression")
	testkit.WantIn(t, failed.annotations("error"), "Regression in `chat`")
	headline, _, _ := strings.Cut(w.comment(), "\n")
	testkit.WantIn(t, headline, "Regression in `chat`")
	testkit.WantIn(t, w.comment(), "`model-a`", "tokenlag record --ledger ledger.jsonl --probe chat --reset",
		"`feedfacefeed`", "/actions/runs/4242")

	w.check(round{ttft: 900}).want(exit.Failed, "regression")
	testkit.WantNotIn(t, w.comment(), headline)

	for range 2 {
		w.check(steady).want(exit.OK, "pass")
		testkit.WantIn(t, w.comment(), "Resolved. Pass")
		testkit.WantNotIn(t, w.comment(), "Regression")
	}
}

func TestABaselineDoesNotBlameThePullRequest(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()
	w.check(slow).want(exit.Failed, "regression")
	testkit.WantIn(t, w.comment(), "The endpoint or its provider may be the cause", "Next step: To check the change itself")
}

func TestRerouteIsFlaggedWithBothIDs(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()
	flagged := w.check(rerouted).want(exit.OK, "reroute")
	testkit.WantIn(t, w.comment(), "`model-a`", "`model-b`")
	testkit.WantIn(t, flagged.annotations("warning"), "model-a", "model-b")
	testkit.WantNotIn(t, flagged.log, "::error")
	w.check(rerouted, with{"on-reroute": "fail"}).want(exit.Rerouted, "reroute")
}

func TestCommentInput(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()
	w.check(slow, with{"comment": "never"}).want(exit.Failed, "regression")
	w.wantNoComment()
	for range 2 {
		w.check(steady, with{"comment": "always"}).want(exit.OK, "pass")
		testkit.WantNotIn(t, w.comment(), "Resolved")
	}
}

func TestEachSuiteAndTagHasItsOwnComment(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()
	testkit.WriteFile(w, "other.toml", "")
	for range 130 {
		w.api.Comments = append(w.api.Comments, &fakegithub.Comment{Issue: 1, Author: "reviewer", Body: "Looks fine."})
	}
	for _, suite := range []string{"", "./" + suiteFile} {
		w.check(slow, with{"suite": suite})
		w.check(slow, with{"suite": "other.toml"})
		w.check(round{tag: "europe"})
	}
	if ours := len(w.api.Comments) - 130; ours != 3 {
		t.Errorf("%d comments for three jobs that ran twice", ours)
	}
}

func TestAnErrorIsResolvedUnderTheRowsTag(t *testing.T) {
	w := newWorkflow(t)
	europe := round{tag: "europe"}
	w.recordBaseline(europe)
	w.onOwnPullRequest()
	w.check(europe, with{"runs": "many"}).want(exit.Inconclusive, "inconclusive")
	testkit.WantIn(t, w.comment(), "`runs`", "`many`")
	w.check(europe).want(exit.OK, "pass")
	testkit.WantIn(t, w.comment(), "Resolved")
}

func TestNothingComparedIsSomethingToActOn(t *testing.T) {
	w := newWorkflow(t)
	w.recordBaseline(round{tag: "laptop"})
	w.onOwnPullRequest()
	blind := w.check(steady).want(exit.Inconclusive, "inconclusive")
	testkit.WantIn(t, w.comment(), "only for `laptop`", "`github-ubuntu`", "`mode: record`")
	testkit.WantIn(t, blind.annotations("error"), "Inconclusive")
}

func TestATinyChangePasses(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()
	w.check(round{ttft: 208}).want(exit.OK, "pass")
	w.wantNoComment()
}

func TestALongCommentLosesDetailAndKeepsTheVerdict(t *testing.T) {
	var probes []string
	for i := range 24 {
		probes = append(probes, fmt.Sprint(strings.Repeat("🐢", 190), i))
	}
	w := newWorkflow(t)
	w.step(with{"mode": "record", "ledger": w.ledger(round{probes: probes})}).want(exit.OK, "recorded")
	w.onOwnPullRequest()
	failed := w.check(round{ttft: 900, probes: probes}).want(exit.Failed, "regression")
	if len(failed.summary) <= github.MaxBodyBytes {
		t.Fatalf("the whole report has only %d bytes", len(failed.summary))
	}
	testkit.WantIn(t, w.comment(), "Regression in", "left out")
	w.check(round{probes: probes}).want(exit.OK, "pass")
	testkit.WantIn(t, w.comment(), "Resolved")
}

func TestAFailureToCommentChangesNothing(t *testing.T) {
	tests := map[string]struct {
		prepare func(*workflow)
		warning string
	}{
		"a read-only token": {func(w *workflow) { w.api.Permissions["pull-requests"] = "read" }, "pull-requests: write"},
		"a fork": {func(w *workflow) {
			w.api.Permissions["pull-requests"] = "read"
			w.onPullRequest("pull_request", "visitor/app")
		}, "from a fork is read-only"},
		"no token": {func(w *workflow) { w.env["INPUT_GITHUB-TOKEN"] = "" }, "github-token"},
		"a long rate limit": {func(w *workflow) {
			w.api.Faults = []fakegithub.Fault{{Times: 99, Status: http.StatusTooManyRequests, Header: with{"Retry-After": "3600"}}}
		}, "429"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := gated(t)
			w.onOwnPullRequest()
			test.prepare(w)
			failed := w.check(slow).want(exit.Failed, "regression")
			testkit.WantIn(t, failed.summary, "Regression")
			testkit.WantIn(t, failed.annotations("warning"), test.warning)
			w.check(rerouted).want(exit.OK, "reroute")
			w.wantNoComment()
		})
	}
}

func TestCommentOutlastsAPassingFault(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()
	w.api.Faults = []fakegithub.Fault{{Match: "POST", Times: 1, Status: http.StatusBadGateway}}
	w.check(slow).want(exit.Failed, "regression")
	testkit.WantIn(t, w.comment(), "Regression")
}

func TestAMissingLedgerIsResolvedWhateverTagTheRowsHave(t *testing.T) {
	w := newWorkflow(t)
	europe, missing := round{tag: "europe"}, with{"ledger": "absent.jsonl"}
	w.recordBaseline(europe)

	w.onMain("schedule")
	w.step(missing).want(exit.Inconclusive, "inconclusive")
	for range github.PassesToClose {
		w.check(europe).want(exit.OK, "pass")
	}
	if !w.onlyIssue().Closed {
		t.Error("the issue is still open")
	}

	w.onOwnPullRequest()
	w.step(missing).want(exit.Inconclusive, "inconclusive")
	w.check(europe).want(exit.OK, "pass")
	testkit.WantIn(t, w.comment(), "Resolved")
}

func TestAnUnreadableLedgerLeavesNoSecondCommentOrIssue(t *testing.T) {
	w := gated(t)
	missing := with{"ledger": "absent.jsonl"}
	alternate := func(text func() string) {
		for range 2 {
			w.step(missing).want(exit.Inconclusive, "inconclusive")
			testkit.WantIn(t, text(), "absent.jsonl")
			w.check(slow).want(exit.Failed, "regression")
			testkit.WantIn(t, text(), "Regression")
		}
	}
	w.onMain("schedule")
	alternate(func() string { return w.onlyIssue().Body })
	w.onOwnPullRequest()
	alternate(w.comment)
}
