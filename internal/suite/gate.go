package suite

import (
	"cmp"
	"time"

	"github.com/tokenlag/tokenlag/gate"
)

// Gate is the [gate] section.
type Gate struct {
	// GivenRuns is nil unless the user set runs. Runs is that, or else the default.
	GivenRuns *int `toml:"runs"`
	Runs      int  `toml:"-"`
	// Pairs is nil unless the user set it.
	Pairs     *int    `toml:"pairs"`
	Tolerance float64 `toml:"tolerance"`
	Drift     float64 `toml:"drift"`
	Alpha     float64 `toml:"alpha"`
	OnReroute string  `toml:"on_reroute"`
	// MinRuns is where a check may stop once more runs would not change it. 0 stands for Runs.
	MinRuns int `toml:"min_runs"`
	// Deadline is 0 where a check may take as long as it needs.
	Deadline   time.Duration `toml:"deadline"`
	RateLimits string        `toml:"rate_limits"`
	Advisory   bool          `toml:"advisory"`
	OnChange   string        `toml:"on_change"`
	// RuleOut is 0 where a pass need not rule anything out.
	RuleOut float64 `toml:"rule_out"`
	// Metrics are the [gate.METRIC] sections.
	Metrics []*MetricGate `toml:"-"`
}

// The values of on_reroute.
const (
	RerouteWarn = "warn"
	RerouteFail = "fail"
)

// The values of rate_limits.
const (
	RateLimitsIgnore = "ignore"
	RateLimitsFail   = "fail"
)

// The values of on_change.
const (
	ChangeStop    = "stop"
	ChangeCompare = "compare"
)

// MaxRuns is the most warm runs that a round may send of one probe.
const MaxRuns = 10_000

// defaultPairs is enough to see 15% through the noise of a large provider.
const defaultPairs = 120

// MostPairs is how many warm runs a check may send of a probe that is side by side.
func (g Gate) MostPairs() int {
	return *cmp.Or(g.Pairs, g.GivenRuns, new(defaultPairs))
}

func (g *Gate) setRuns(given *int) {
	if given != nil {
		g.GivenRuns, g.Runs = given, *given
	}
}

func (g *Gate) setDefaults() {
	options := gate.DefaultOptions()
	*g = Gate{
		Runs:       30,
		MinRuns:    12,
		Tolerance:  options.Tolerance,
		Drift:      options.Drift,
		Alpha:      options.Alpha,
		OnReroute:  RerouteWarn,
		RateLimits: RateLimitsIgnore,
		OnChange:   ChangeCompare,
	}
}

func (g *Gate) validate() error {
	g.setRuns(g.GivenRuns)
	switch {
	case g.Runs < 1 || g.Runs > MaxRuns:
		return badKey("runs", "must be from 1 to %d, not %d", MaxRuns, g.Runs)
	case g.MostPairs() < 1 || g.MostPairs() > MaxRuns:
		return badKey("pairs", "must be from 1 to %d, not %d", MaxRuns, g.MostPairs())
	case g.MinRuns != 0 && (g.MinRuns < gate.MinRuns || g.MinRuns > MaxRuns):
		return badKey("min_runs", "must be from %d to %d, not %d; to send every run, write 0", gate.MinRuns, MaxRuns, g.MinRuns)
	case g.Deadline < 0:
		return badKey("deadline", `must be a time such as "45m", not %v`, g.Deadline)
	case g.Drift < 0 || g.Drift > 1:
		return badKey("drift", "must be a share from 0 to 1, not %v; for 10%% write 0.10", g.Drift)
	case g.RuleOut < 0 || g.RuleOut >= mostTolerance:
		return badKey("rule_out", "must be a share from 0 to below %d, not %v; for 15%% write 0.15", mostTolerance, g.RuleOut)
	case g.Alpha <= 0 || g.Alpha > 0.5:
		return badKey("alpha", "must be above 0 and at most 0.5, not %v; for 5%% write 0.05", g.Alpha)
	case g.OnReroute != RerouteWarn && g.OnReroute != RerouteFail:
		return badKey("on_reroute", "must be %q or %q", RerouteWarn, RerouteFail)
	}
	return cmp.Or(
		checkTolerance(&g.Tolerance),
		checkChoice("rate_limits", g.RateLimits, RateLimitsIgnore, RateLimitsFail),
		checkChoice("on_change", g.OnChange, ChangeStop, ChangeCompare),
	)
}

// mostTolerance refuses a percentage, which read as a ratio would make a gate that cannot fail.
const mostTolerance = 5

func checkTolerance(tolerance *float64) error {
	if tolerance != nil && (*tolerance < 0 || *tolerance >= mostTolerance) {
		return badKey("tolerance", "must be a share from 0 to below %d, not %v; for 10%% write 0.10", mostTolerance, *tolerance)
	}
	return nil
}
