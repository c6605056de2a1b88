package action

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestASilentAPIHoldsTheStepForTwoMinutesAtMost(t *testing.T) {
	const history = "tokenlag-history"
	onPullRequest, onSchedule := func(w *workflow) { w.onOwnPullRequest() }, func(w *workflow) { w.onMain("schedule") }
	for name, test := range map[string]struct {
		start   func(*workflow)
		round   round
		inputs  with
		code    exit.Code
		verdict string
	}{
		"a pull request": {onPullRequest, slow, with{"history-branch": history}, exit.Failed, "regression"},
		"the base's files": {
			onPullRequest, steady, with{"baseline-ref": "base", "history-branch": history}, exit.Inconclusive, "inconclusive",
		},
		"a night that passes": {onSchedule, steady, with{"propose": "true", "history-branch": history}, exit.OK, "pass"},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
				w := timedWorkflow(t, network)
				w.recordBaseline(steady)
				w.setUp("")
				w.env["GITHUB_API_URL"] = w.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body) // until then, the server does not see the client leave
					<-r.Context().Done()
				}))
				test.start(w)
				started := time.Now()
				done := w.check(test.round, test.inputs).want(test.code, test.verdict)
				if held := time.Since(started); held > 2*time.Minute {
					t.Errorf("the step took %s", held)
				}
				testkit.WantIn(t, done.annotations("warning"), "was not written, so see the job summary", "did not answer")
			})
		})
	}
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
