package gate

import (
	"maps"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// Bounds are one metric's own settings. A nil one is not set.
type Bounds struct {
	// Tolerance replaces that of the policy. A share of the requests has none.
	Tolerance *float64
	// Floor is the least rise that can fail, in milliseconds or as a share of the requests.
	Floor *float64
}

// forProbe returns the policy with the probe's own tolerance, if it has one. Where a metric has one too, the larger holds.
func (p Policy) forProbe(name string) Policy {
	own, has := p.Tolerances[name]
	if !has {
		return p
	}
	p.Bounds = maps.Clone(p.Bounds)
	for key, bounds := range p.Bounds {
		if bounds.Tolerance != nil {
			bounds.Tolerance = new(max(*bounds.Tolerance, own))
			p.Bounds[key] = bounds
		}
	}
	return p.tolerating(own)
}

// forMetric returns the policy and the metric with that metric's own settings. Those of TTFT also hold with the network allowed for.
func (p Policy) forMetric(m metric.Metric) (Policy, metric.Metric) {
	own, has := p.Bounds[m.Key]
	if !has && m.Key == metric.NetTTFT {
		own = p.Bounds[metric.TTFT]
	}
	if own.Tolerance != nil {
		p = p.tolerating(*own.Tolerance)
	} else if m.LeastTolerance > p.Tolerance {
		p = p.tolerating(m.LeastTolerance)
	}
	if own.Floor != nil {
		m.Floor = *own.Floor
	}
	return p, m
}

// tolerating also spares a pass from ruling out what it tolerates.
func (p Policy) tolerating(tolerance float64) Policy {
	p.Tolerance, p.RuleOut = tolerance, max(p.RuleOut, tolerance)
	return p
}

// BoundsOf returns the least rise of a probe's metric that can fail: as a ratio less one, and in the metric's own unit.
func (p Policy) BoundsOf(probe string, key metric.Key) (tolerance, floor float64) {
	p, m := p.forProbe(probe).forMetric(metric.Of(key))
	return p.Tolerance, m.Floor
}

// holdSharesToFloors applies the floors that the policy gives to shares of the requests. It comes last, since
// a share is tested in several ways, some of which have no floor of their own.
func holdSharesToFloors(trials []trial) {
	for _, t := range trials {
		for key, own := range t.policy.Bounds {
			if own.Floor != nil && metric.Of(key).CountsRequests() {
				t.first.holdToFloor(key, *own.Floor)
				t.second.holdToFloor(key, *own.Floor)
			}
		}
	}
}

func (a *attempt) holdToFloor(key metric.Key, floor float64) {
	if a == nil {
		return
	}
	held := func(f measurement) measurement {
		f.worse = f.worse && f.current-f.baseline > floor
		return f
	}
	if f, measured := a.found[key]; measured {
		a.found[key] = held(f)
	}
	if key == metric.Errors {
		a.failuresAtBest = held(a.failuresAtBest)
	}
}
