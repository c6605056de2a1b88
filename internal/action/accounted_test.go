package action

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestAChangedAddressIsMeasuredOldAgainstNew(t *testing.T) {
	withApp(t, "", func(t *testing.T, a app) {
		slower := byTokens
		slower.TTFT *= 10
		elsewhere := &listener{Server: upstream.New(slower)}
		testkit.WriteFile(t, suiteFile, appSuite(a.endpoint(elsewhere), ""))
		testkit.WriteFile(t, systemFile, newWording)
		a.onOwnPullRequest()
		a.step(with{}).want(exit.Failed, "regression")
		testkit.WantIn(t, a.comment(), "address, system prompt")
		testkit.WantNotIn(t, a.model.take(), "PATIENT")
		testkit.WantNotIn(t, elsewhere.take(), "CAREFUL")

		// A baseline that the pull request records at the new address does not hide a move.
		testkit.WriteFile(t, systemFile, oldSystem)
		a.step(with{"mode": "record", "reset": "true"}).want(exit.OK, "recorded")
		a.step(with{}).want(exit.Failed, "regression")
		elsewhere.Set(byTokens)
		a.step(with{}).want(exit.OK, "pass")
	})
}

func TestARenamedProbePassesOnlyWithItsOldRequest(t *testing.T) {
	withApp(t, otherProbe, func(t *testing.T, a app) {
		a.onOwnPullRequest()
		a.editSuite("'chat'", "'chat-v2'")
		a.step(with{}).want(exit.OK, "pass")

		testkit.WriteFile(t, systemFile, longSystem)
		for _, ref := range []string{"head", "base"} {
			a.step(with{"baseline-ref": ref}).want(exit.Inconclusive, "inconclusive")
			testkit.WantIn(t, a.comment(), "`chat-v2` is new and `chat` is gone", acceptLabel)
		}
		a.step(with{"mode": "record"}).want(exit.OK, "recorded")
		a.step(with{}).want(exit.Inconclusive, "inconclusive")
		a.onOwnPullRequest(acceptLabel)
		a.step(with{}).want(exit.OK, "pass")
	})
}

func TestAnEditDoesNotPassWhenGitHubWithholdsTheBase(t *testing.T) {
	withApp(t, "", func(t *testing.T, a app) {
		a.onOwnPullRequest()
		testkit.WriteFile(t, systemFile, longSystem)
		a.step(with{"mode": "record", "reset": "true"}).want(exit.OK, "recorded")
		a.api.Permissions["contents"] = "none"
		testkit.WantIn(t, a.step(with{}).want(exit.Inconclusive, "inconclusive").summary, "could not be compared", acceptLabel)
	})
}
