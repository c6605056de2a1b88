package gate

import (
	"encoding/json"
	"slices"

	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Limit is one absolute objective. It is missed when more requests exceed it than chance explains.
type Limit struct {
	Metric metric.Key
	// Max is in the metric's own unit. Min takes its place where more is better.
	Max, Min float64
	// Percentile is how many requests in 100 must stay within the bound. It is 0 for errors and for a whole load.
	Percentile float64
	// Probes are those that it holds for, by their names in the suite. Empty means all.
	Probes []string

	// failuresAreOver counts a request that failed as too slow.
	failuresAreOver bool
}

// isBeyond reports whether a figure is on the wrong side of the limit.
func (l Limit) isBeyond(figure float64) bool {
	if l.Min > 0 {
		return figure < l.Min
	}
	return figure > l.Max
}

func (l Limit) covered(probes []Probe) []Probe {
	return slices.DeleteFunc(slices.Clone(probes), func(p Probe) bool {
		return len(l.Probes) > 0 && !slices.Contains(l.Probes, p.nameInSuite())
	})
}

// A LimitStatus is how a round stands against a limit.
type LimitStatus string

// The statuses.
const (
	LimitWithin LimitStatus = "within"
	// LimitInDoubt is a figure beyond the limit, on so few requests that chance explains it.
	LimitInDoubt LimitStatus = "in_doubt"
	LimitMissed  LimitStatus = "missed"
	// LimitUnmeasured is a limit that too few requests have the figure for, or where most requests failed.
	LimitUnmeasured LimitStatus = "unmeasured"
)

// A LimitResult is one limit against a round. Its figures are in the metric's own unit.
type LimitResult struct {
	Metric metric.Key `json:"metric"`
	// Probes are those that the figure describes: all that the limit covers, or the one that misses it alone.
	Probes     []string `json:"probes"`
	Percentile float64  `json:"percentile,omitzero"`
	Max        float64  `json:"max"`
	// Min takes the place of Max where more is better.
	Min float64 `json:"min,omitzero"`
	// LoadTarget marks a target of [load], which is held as a limit is.
	LoadTarget bool `json:"load_target,omitempty"`
	// AgainstBaseline marks the capacity's comparison with its Baseline, if it has one. Min is then that less its noise.
	AgainstBaseline bool     `json:"against_baseline,omitempty"`
	Baseline        *float64 `json:"baseline,omitempty"`
	// MissedAt is the lowest rate at which a sweep missed its target. Without one, a capacity is a lower bound.
	MissedAt float64 `json:"missed_at,omitzero"`
	// Figure is nil when nothing was measured.
	Figure *float64 `json:"figure"`
	// Met is true unless the limit is missed or unmeasured.
	Met    bool        `json:"met"`
	Status LimitStatus `json:"status"`
	// Over of the N requests that could be held to the limit exceeded it. Failed more gave no figure.
	Over   int `json:"over"`
	N      int `json:"n"`
	Failed int `json:"failed"`
	// Untimed more were answered, and the time of the limit's stage is not known for them.
	Untimed int `json:"untimed,omitempty"`
	// P is the chance of so many from an endpoint that just meets the limit.
	P float64 `json:"p"`
	// Level is the P below which the limit is missed, and FailsAt the fewest requests over it that give such a P.
	Level   float64 `json:"-"`
	FailsAt int     `json:"-"`
	// SecondCounted names those of the Probes whose second attempt the figures are of.
	SecondCounted []string `json:"-"`

	// exceeding names the covered probes with a request over the limit.
	exceeding []string
}

// Verdict is what the limit alone makes of the check.
func (r LimitResult) Verdict() Verdict {
	switch r.Status {
	case LimitMissed:
		return Regression
	case LimitUnmeasured:
		return Inconclusive
	default:
		return Pass
	}
}

// lacksTimes reports whether the limit is on a stage whose time too many answers lack.
func (r LimitResult) lacksTimes() bool { return r.Status == LimitUnmeasured && r.Untimed > 0 }

// MarshalJSON leaves max out of a limit that has a min.
func (r LimitResult) MarshalJSON() ([]byte, error) {
	type plain LimitResult
	if r.Min == 0 && !r.AgainstBaseline {
		return json.Marshal(plain(r))
	}
	return json.Marshal(struct {
		plain
		Max *float64 `json:"max,omitempty"`
	}{plain: plain(r)})
}

// hold judges the probes that a limit covers, together and each alone, so that fast probes
// hide no slow one. It misses a limit that is just met with a chance of alpha at most.
func (p Policy) hold(limit Limit, probes []Probe, alpha float64) (result LimitResult, coversAny bool) {
	probes = limit.covered(probes)
	if len(probes) <= 1 {
		result = p.holdTogether(limit, probes, alpha)
		if len(probes) == 0 {
			result.Probes = append(result.Probes, limit.Probes...)
		}
		return result, len(probes) > 0
	}
	together := p.holdTogether(limit, probes, alpha/2)
	result = together
	for i := range probes {
		alone := p.holdTogether(limit, probes[i:i+1], alpha/2/float64(len(probes)))
		missesWorse := alone.Status == LimitMissed && (result.Status != LimitMissed || alone.P < result.P)
		if missesWorse || alone.lacksTimes() && result.Met || alone.Status == LimitInDoubt && result.Status == LimitWithin {
			result = alone
		}
	}
	result.exceeding = together.exceeding
	return result, true
}

func (p Policy) holdTogether(limit Limit, probes []Probe, level float64) LimitResult {
	result := LimitResult{Metric: limit.Metric, Probes: namesOf(probes), Percentile: limit.Percentile, Max: limit.Max, Min: limit.Min}
	first, counted := newLimitTally(limit), newLimitTally(limit)
	for _, probe := range probes {
		terms := p.terms(probe)
		alone := func(attempt Round) *limitTally { return newLimitTally(limit).add(attempt, terms) }
		second := probe.Current.secondCounts(func(second Round) bool { return alone(second).n >= MinRuns })
		if second {
			result.SecondCounted = append(result.SecondCounted, probe.Name)
		}
		if alone(probe.Current).over > 0 || alone(probe.Current.attempt(true)).over > 0 {
			result.exceeding = append(result.exceeding, probe.Name)
		}
		first.add(probe.Current, terms)
		counted.add(probe.Current.attempt(second), terms)
	}
	result.Over, result.N, result.Failed, result.Untimed = counted.over, counted.n, counted.failed, counted.untimed
	figure := counted.figure()
	result.decide(first.chance(), counted.chance(), level, limit.isBeyond(figure))
	result.FailsAt = counted.fewestBeyondChance(result.Level)
	if result.Status != LimitMissed && (counted.n == 0 || counted.failed > counted.n || counted.untimedCouldMiss(level)) {
		result.Status, result.Met = LimitUnmeasured, false
	} else {
		result.Figure = &figure
	}
	return result
}

// decide is the one test of an objective. It takes the chance of the first attempt and of
// the one that counts, from an endpoint that just meets it, and whether the figure is beyond it.
func (r *LimitResult) decide(first, counted, level float64, beyond bool) {
	r.P, r.Level = stats.Significant(counted, 3), level
	alarmed := first < level
	if alarmed && len(r.SecondCounted) > 0 {
		r.Level = lenientLevel
	}
	switch {
	case alarmed && counted < r.Level:
		r.Status = LimitMissed
	case beyond:
		r.Status, r.Met = LimitInDoubt, true
	default:
		r.Status, r.Met = LimitWithin, true
	}
}

func namesOf(probes []Probe) []string {
	names := make([]string, len(probes))
	for i, probe := range probes {
		names[i] = probe.Name
	}
	return names
}
