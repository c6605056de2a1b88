package check

import (
	"strings"

	"github.com/tokenlag/tokenlag/gate"
)

// An OddRound is no slower than the rounds before it, and too unlike them to join them unseen.
type OddRound struct {
	ID string
	// Why is one sentence.
	Why string
}

// oddRounds looks at the latest of a probe's rounds, so many of which were just added.
func oddRounds(rounds []gate.Round, added int) (odd []OddRound) {
	for i := max(len(rounds)-added, 1); i < len(rounds); i++ {
		result := gate.Compare([]gate.Probe{{Current: rounds[i], Baseline: rounds[:i]}}, gate.DefaultOptions())
		for _, oddity := range result.Probes[0].Oddities {
			// The advice that follows the first sentence is a check's.
			why, _, _ := strings.Cut(oddity, ". ")
			odd = append(odd, OddRound{ID: rounds[i].ID, Why: why + "."})
		}
	}
	return odd
}
