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

// MaxRuns is the most warm runs that a round may send of one probe.
const MaxRuns = 10_000

func (g *Gate) setDefaults() {
	options := gate.DefaultOptions()
	*g = Gate{Runs: 30, Tolerance: options.Tolerance, Drift: options.Drift, Alpha: options.Alpha, OnReroute: RerouteWarn}
}

func (g *Gate) validate() error {
	switch {
	case g.Runs < 1 || g.Runs > MaxRuns:
		return badKey("runs", "must be from 1 to %d, not %d", MaxRuns, g.Runs)
	case g.Tolerance < 0 || g.Tolerance >= 5:
		// Read as a ratio, a percentage would make a gate that cannot fail.
		return badKey("tolerance", "must be a share from 0 to below 5, not %v; for 10%% write 0.10", g.Tolerance)
	case g.Drift < 0 || g.Drift > 1:
		return badKey("drift", "must be a share from 0 to 1, not %v; for 10%% write 0.10", g.Drift)
	case g.Alpha <= 0 || g.Alpha > 0.5:
		return badKey("alpha", "must be above 0 and at most 0.5, not %v; for 5%% write 0.05", g.Alpha)
	case g.OnReroute != RerouteWarn && g.OnReroute != RerouteFail:
		return badKey("on_reroute", "must be %q or %q", RerouteWarn, RerouteFail)
	}
	return nil
}
