package gate

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A diagnosis says what slowed in a regression, on which side, and what shows that.
type diagnosis struct {
	reason   Reason
	cause    finding.Slower
	where    Where
	evidence finding.Finding
}

// diagnose gives the most particular account. Failures come first, then an agent's
// steps and tools, then what the model behind an app saw, and last the phases of the answer.
func (t trial) diagnose(a *attempt, judged judgement) diagnosis {
	reason, cause := a.regressionCause(judged)
	if judged.regressed(metric.Errors) {
		return diagnosis{reason: reason, cause: cause}
	}
	where, evidence := t.locate(a, reason, judged.metrics)
	ofApp, appCause := a.appCause(judged)
	if len(appCause) > 0 {
		reason, cause = ofApp, appCause
	}
	// The scripted model is the same on both sides, so whatever else differs is the app's doing too.
	if len(appCause) > 0 || a.scripted() {
		where = InApp
		if _, namesStage := evidence.(finding.StageGrew); !namesStage {
			evidence = nil
		}
	}

	switch ofAgent, agentCause := t.agentCause(a, judged); {
	case len(agentCause) == 0, slices.Contains([]Reason{ReasonCreep, ReasonBuffering, ReasonHangUp}, reason):
		return diagnosis{reason, cause, where, evidence}
	case ofAgent == ReasonBetweenSteps && where != InApp:
		return diagnosis{reason: ofAgent, cause: agentCause} // The app or its model may be the one that pauses.
	default:
		return diagnosis{reason: ofAgent, cause: agentCause, where: InApp}
	}
}
