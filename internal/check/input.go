package check

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// input returns a probe's runs with the settings that apply to it, and nothing yet to compare them with.
func (j Job) input(round ledger.Round, name string) gate.Probe {
	input := gate.Probe{Name: name, Current: round.Gate(name, ledger.ArmHead), SameModel: j.Settings.Identity.SameModel}
	row := round.FirstOf(name)
	if row == nil {
		return input
	}
	input.Endpoint = row.Endpoint
	// Under load, a refusal is how a server says that it is full.
	input.RateLimitsFail = row.Load != nil || j.Settings.Gate.RateLimits == suite.RateLimitsFail
	if own := slices.IndexFunc(j.Settings.Probes, func(p suite.Probe) bool { return p.Name == row.Probe }); own >= 0 {
		input.Tolerance = j.Settings.Probes[own].Tolerance
	}
	return input
}
