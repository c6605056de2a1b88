package gate

import (
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// newlyRefused finds a route or a schema that the model took in the baseline's latest round, and now refuses.
// The probe then got its answers in another way, which no other client would try.
func (t trial) newlyRefused() *obstacle {
	if t.paired() || len(t.rounds) == 0 || !t.askedForSameModel() {
		return nil
	}
	latest := t.rounds[len(t.rounds)-1]
	if latest.Cold == 0 {
		return nil // A baseline that does not keep the cold run does not say which route answered either.
	}
	before, now := signalValues(answers(latest.BothAttempts())), signalValues(answers(t.Current.BothAttempts()))
	for _, signal := range []string{metric.SignalRoute, metric.SignalResponseFormat} {
		if now[signal] != nil && before[signal] == nil {
			return &obstacle{ReasonRefused, finding.NewlyRefused{Schema: signal == metric.SignalResponseFormat}}
		}
	}
	return nil
}
