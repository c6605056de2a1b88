package gate_test

import (
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
)

// agentRound streams 20 chunks of text after some tool steps of 250 ms, each of which shows as one chunk.
func agentRound(steps int, gap float64) gate.Round {
	var round gate.Round
	for run := range 30 {
		wait, tools := 250+float64(run%7), 250*float64(steps)
		gen := tools + 19*gap
		round.Samples = append(round.Samples, gate.Sample{
			Run: run + 1, TTFT: wait, FirstText: new(wait + tools), Gen: &gen, Stall: new(250.0),
			Chunks: 20 + steps, Gap: new(gen / float64(19+steps)), TextBytes: new(80.0),
		})
	}
	return round
}

func TestMoreToolStepsAreNotCalledSlowerGeneration(t *testing.T) {
	for want, now := range map[string]gate.Round{"more tool steps": agentRound(4, 10), "eneration slowed": agentRound(4, 40)} {
		probe := gate.Probe{Baseline: []gate.Round{agentRound(1, 10)}, Current: now}
		if result := gate.Compare([]gate.Probe{probe}, gate.DefaultOptions()).Probes[0]; result.Verdict != gate.Regression || !strings.Contains(result.Cause.String(), want) {
			t.Errorf("%s: %s, want %q", result.Verdict, result.Cause, want)
		}
	}
}
