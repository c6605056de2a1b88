package gate_test

import (
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func TestWhatTheBaselineTookAndIsNowRefusedDoesNotPass(t *testing.T) {
	for signal, refused := range map[string]string{metric.SignalRoute: "Chat Completions", metric.SignalResponseFormat: "a JSON schema"} {
		took, fellBack := exact(), exact(func(s *gate.Sample) { s.Signals = map[string]string{signal: "another"} })
		expect(t, afterThree(took, fellBack), gate.Pass, "") // It is from a release that kept neither the route nor the cold run.

		took.Cold, fellBack.Cold = 300, 300
		expect(t, afterThree(took, fellBack), gate.Inconclusive, gate.ReasonRefused, refused)
		expect(t, afterThree(fellBack, took), gate.Pass, "")
		expect(t, gate.Probe{Baseline: []gate.Round{took, fellBack}, Current: fellBack}, gate.Pass, "")
		expect(t, gate.Probe{Baseline: []gate.Round{fellBack, took}, Current: fellBack}, gate.Inconclusive, gate.ReasonRefused)
	}
}
