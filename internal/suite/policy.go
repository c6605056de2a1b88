package suite

import (
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// Policy returns all that the suite says about verdicts. Every command that judges takes it from here.
func (s Suite) Policy() gate.Policy {
	policy := gate.Policy{
		Tolerance: s.Gate.Tolerance, Tolerances: map[string]float64{}, Drift: s.Gate.Drift, Alpha: s.Gate.Alpha,
		Bounds: s.Gate.bounds(), RuleOut: s.Gate.RuleOut,
		RateLimitsFail: s.Gate.RateLimits == RateLimitsFail, SameModel: s.Identity.SameModel,
		Advisory: s.Gate.Advisory, FailOnReroute: s.Gate.OnReroute == RerouteFail,
	}
	for _, probe := range s.Probes {
		if probe.Tolerance != nil {
			policy.Tolerances[probe.Name] = *probe.Tolerance
		}
	}
	policy.NamesChecked = len(s.Probes) > 0
	for _, limit := range s.Limits {
		policy.Limits = append(policy.Limits, limit.forGate())
	}
	if budget := s.Budget; budget != nil {
		policy.Budget = &gate.Limit{Metric: metric.TTFT, Max: millis(budget.Target), Percentile: budget.Percentile, Probes: budget.Probes}
		for _, stage := range budget.Stages {
			policy.Stages = append(policy.Stages, stage.forGate()...)
		}
	}
	if s.Load != nil {
		policy.LoadTargets = s.LoadSettings().Targets()
	}
	return policy
}

// Policy also allows for a check of only some of the probes.
func (s Settings) Policy() gate.Policy {
	policy := s.Suite.Policy()
	policy.Narrowed = len(s.Choices.Probes) > 0
	return policy
}

func (l Limit) forGate() gate.Limit {
	limit := gate.Limit{Metric: metric.Key(l.Metric), Percentile: l.Percentile, Probes: l.Probes}
	if l.entry().MoreIsBetter {
		limit.Min = l.Bound()
	} else {
		limit.Max = l.Bound()
	}
	return limit
}

// forGate gives the sub-stages their stage's owner.
func (s Stage) forGate() []gate.NamedStage {
	kind := s.ResolvedKind()
	whole := gate.NamedStage{Name: s.Name, Owner: s.Owner, Action: s.Action, OnPath: kind == KindNetwork || kind == KindBuffering}
	named := []gate.NamedStage{whole}
	for _, sub := range s.Substages {
		part := whole
		part.Name, part.Within = sub.Name, s.Name
		named = append(named, part)
	}
	return named
}

// Targets returns what the load is judged by.
func (l Load) Targets() gate.LoadTargets {
	return gate.LoadTargets{TTFT: millis(l.TTFTTarget), Gap: millis(l.GapTarget), Percentile: l.Percentile, Headroom: l.Headroom}
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
