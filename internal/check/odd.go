package check

import (
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
)

// An OddRound is no slower than the rounds before it, and too unlike them to join them unseen.
type OddRound struct {
	ID string
	finding.Oddity
}

// oddRounds looks at the latest of a probe's rounds, so many of which were just added.
func oddRounds(rounds []gate.Round, added int, policy gate.Policy) (odd []OddRound) {
	for i := max(len(rounds)-added, 1); i < len(rounds); i++ {
		result := gate.Compare([]gate.Probe{{Current: rounds[i], Baseline: rounds[:i]}}, policy)
		for _, oddity := range result.Probes[0].Oddities {
			odd = append(odd, OddRound{rounds[i].ID, oddity})
		}
	}
	return odd
}
