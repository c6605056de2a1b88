package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Load describes an attempt whose requests overlapped, in the order of their Run numbers.
// It is zero for requests that were sent one at a time.
type Load struct {
	// Window is the time over which the requests of all the probes were sent.
	Window float64 `json:"window_ms"`
	// Concurrency is how many were kept open, or 0 if they arrived at a rate.
	Concurrency int `json:"concurrency,omitempty"`
	// Sweep is set where the attempt opens a search for the capacity.
	Sweep Sweep `json:"sweep,omitzero"`
	// Late marks a sweep's first step whose load was offered in full, by a machine too busy to be on time.
	Late bool `json:"-"`
}

// UnderLoad reports whether the round is a load test.
func (r Round) UnderLoad() bool { return r.Load.Window > 0 }

func (t trial) generatorLimit() *obstacle {
	if t.Current.Ending != GeneratorLimited {
		return nil
	}
	return &obstacle{ReasonGeneratorLimited, finding.GeneratorLimited{}}
}

// allowForLateness doubts a regression that a busy machine timed. Such a machine makes nothing look quicker, so a pass stands.
func (t trial) allowForLateness(result ProbeResult) ProbeResult {
	if result.Verdict != Regression || !t.Current.Load.Late && !result.Counted.Load.Late {
		return result
	}
	t.blocked = &obstacle{ReasonGeneratorLimited, finding.GeneratorLimited{}}
	return t.judge(levels{})
}

func inOrderOfArrival(_ Round, samples []Sample) []Sample {
	return slices.SortedStableFunc(slices.Values(samples), func(a, b Sample) int { return cmp.Compare(a.Run, b.Run) })
}

// allowingForQueue widens a centre's error under load. The stretches of a test differ because a few more
// requests arrive in some, and a server that is a little slower on another day has the same effect. So their
// spread counts in full as noise between rounds. It is nil with room to spare, and large near saturation.
func (c comparison) allowingForQueue(centreOf stats.Centre) stats.Centre {
	if !c.queued {
		return centreOf
	}
	return func(values []float64) stats.Estimate {
		return widened(centreOf(values), stats.Swell(values, centreOf))
	}
}

func widened(e stats.Estimate, variance float64) stats.Estimate {
	e.Error = math.Hypot(e.Error, math.Sqrt(variance))
	return e
}

// swellOf is the like of that for a share. It is the reference's, so that a growing queue does not excuse itself.
func (c comparison) swellOf(e event) (variance float64) {
	if !c.queued {
		return 0
	}
	for _, samples := range c.reference {
		counted := filter(samples, func(s Sample) bool { _, counts := e(s); return counts })
		variance += stats.Swell(counted, func(part []Sample) stats.Estimate { return tallyOf(e, part).arcsine() }) / float64(len(c.reference))
	}
	return variance
}
