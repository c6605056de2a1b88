package view

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// whichTurns says which part of a conversation got worse, where the other part passed.
func (c Check) whichTurns(p judged) string {
	otherPassed := slices.ContainsFunc(c.Probes, func(other gate.ProbeResult) bool {
		return other.Verdict == gate.Pass && other.Input.Tag == p.Input.Tag && turns.Probe(other.Input.Key) == turns.Probe(p.Input.Key)
	})
	switch {
	case !otherPassed || p.Verdict != gate.Regression:
		return ""
	case turns.IsLater(p.Input.Key):
		return "Only the later turns of the conversation got worse, and its first turn passed."
	}
	return "Only the first turn of the conversation got worse, and its later turns passed."
}
