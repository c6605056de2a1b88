package ledger

import (
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// A Fingerprint is that of one model of a round. It rides on a row, so that no reader counts it as a request.
type Fingerprint struct {
	// Probes are those that the model answered, in the Arm.
	Probes []string `json:"probes"`
	Arm    Arm      `json:"arm,omitempty"`
	identity.Fingerprint
}

// IsOf reports whether it was taken for a probe in one arm.
func (f Fingerprint) IsOf(probe string, arm Arm) bool {
	return (f.Arm == ArmBase) == (arm == ArmBase) && turns.Among(f.Probes, probe)
}

// Fingerprints returns those that were taken for a probe in one arm, in order.
func (r Round) Fingerprints(probe string, arm Arm) []identity.Fingerprint {
	var taken []identity.Fingerprint
	for _, i := range r.indexed().fingerprinted {
		for _, each := range r.Rows[i].Fingerprints {
			if each.IsOf(probe, arm) {
				taken = append(taken, each.Fingerprint)
			}
		}
	}
	return taken
}
