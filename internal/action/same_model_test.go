package action

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestAnExpectedAliasIsGatedProposedAndRecorded(t *testing.T) {
	w := gated(t)
	testkit.WriteFile(w, suiteFile, "[identity]\nsame_model = [\"model-?\"]\n")
	w.commit(suiteFile)
	quietly := with{"propose": "true", "issue": "never"}

	w.night(round{model: "model-b", ttft: 500}, quietly).want(exit.Failed, "regression")
	w.night(rerouted, quietly).want(exit.OK, "pass")
	w.wantRounds(w.onlyIssue().Head, "chat", 4)
	w.step(with{"mode": "record", "ledger": w.ledger(rerouted)}).want(exit.OK, "recorded")
}
