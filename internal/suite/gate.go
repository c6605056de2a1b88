package suite

import "github.com/tokenlag/tokenlag/gate"

// Gate is the [gate] section.
type Gate struct {
	Runs      int     `toml:"runs"`
	Tolerance float64 `toml:"tolerance"`
	Drift     float64 `toml:"drift"`
	Alpha     float64 `toml:"alpha"`
	OnReroute string  `toml:"on_reroute"`
}

// The values of on_reroute.
const (
	RerouteWarn = "warn"
	RerouteFail = "fail"
)

// Options returns the settings that the gate package takes.
func (g Gate) Options() gate.Options {
	return gate.Options{Tolerance: g.Tolerance, Drift: g.Drift, Alpha: g.Alpha}
}
