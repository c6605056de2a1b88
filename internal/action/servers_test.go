package action

import (
	"net/http"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestASilentAPIHoldsTheStepForTwoMinutesAtMost(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		w := timedWorkflow(t, network)
		w.recordBaseline(steady)
		w.env["GITHUB_API_URL"] = w.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
		w.onOwnPullRequest()
		started := time.Now()
		failed := w.check(slow).want(exit.Failed, "regression")
		if held := time.Since(started); held > 2*time.Minute {
			t.Errorf("the step took %s", held)
		}
		testkit.WantIn(t, failed.annotations("warning"), "comment was not written", "did not answer")
	})
}

func TestTheNightlyIssueIsKeptOnAServerLikeGitea(t *testing.T) {
	w := gated(t)
	w.api.LikeGitea = true
	for range 2 {
		testkit.WantNotIn(t, w.night(slow).log, "::warning")
	}
	for range github.PassesToClose {
		w.night(steady)
	}
	if !w.onlyIssue().Closed {
		t.Error("the issue is still open")
	}
}

func TestAServerThatTakesNoProposalIsNotCalledAMissingPermission(t *testing.T) {
	w := gated(t)
	w.api.LikeGitea = true
	nightly := w.night(steady, proposing).want(exit.OK, "pass")
	recording := w.step(with{"mode": "record", "propose": "true", "ledger": w.ledger(steady)}).want(exit.Inconclusive, "inconclusive")
	for _, log := range []string{nightly.log, recording.log} {
		testkit.WantIn(t, log, "this server cannot take a proposal", "--server gitea")
		testkit.WantNotIn(t, log, "permission")
	}
}
