// Package limit holds a round to the suite's absolute objectives. A limit is
// missed when more requests exceed it than chance explains.
package limit

import (
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Status is how a round stands against a limit.
type Status string

// The statuses.
const (
	Within Status = "within"
	// InDoubt is a figure above the limit, on so few requests that chance explains it.
	InDoubt Status = "in_doubt"
	Missed  Status = "missed"
	// Unmeasured is a limit that no request has the figure for, or where most requests failed.
	Unmeasured Status = "unmeasured"
)

// A Result is one limit against a round. Its figures are milliseconds or shares, as the metric's are.
type Result struct {
	Metric metric.Key `json:"metric"`
	// Probes are those that the figure describes: all that the limit covers, or the one that misses it alone.
	Probes     []string `json:"probes"`
	Percentile float64  `json:"percentile,omitzero"`
	Max        float64  `json:"max"`
	// Min takes the place of Max for goodput.
	Min float64 `json:"min,omitzero"`
	// LoadTarget marks a target of [load], which is held as a limit is.
	LoadTarget bool `json:"load_target,omitempty"`
	// Figure is nil when the limit is Unmeasured.
	Figure *float64 `json:"figure"`
	// Met is true unless the limit is Missed or Unmeasured.
	Met    bool   `json:"met"`
	Status Status `json:"status"`
	// Over of the N requests that could be held to the limit exceeded it. Failed more gave no figure.
	Over   int `json:"over"`
	N      int `json:"n"`
	Failed int `json:"failed"`
	// P is the chance of so many from an endpoint that just meets the limit.
	P float64 `json:"p"`
	// Suspects are the covered probes with a request over a Missed limit, which a second attempt measures again.
	Suspects []string `json:"-"`
}

// Hold judges the probes that a limit covers, together and each alone, so that fast
// probes hide no slow one. It misses a limit that is just met with a chance of alpha at most.
func Hold(objective suite.Limit, probes []gate.Probe, alpha float64) Result {
	limit := rule{key: metric.Key(objective.Metric), bound: objective.Bound(), percentile: objective.Percentile}
	if len(probes) > 1 {
		alpha /= 2
	}
	result := judge(limit, probes, alpha)
	for i := 0; len(probes) > 1 && i < len(probes); i++ {
		alone := judge(limit, probes[i:i+1], alpha/float64(len(probes)))
		if alone.Status == Missed && (result.Status != Missed || alone.P < result.P) || alone.Status == InDoubt && result.Status == Within {
			result = alone
		}
	}
	for _, probe := range probes {
		if result.Status == Missed && newTally(limit).add(probe.Current.Samples, probe.RateLimitsFail).over > 0 {
			result.Suspects = append(result.Suspects, probe.Name)
		}
	}
	return result
}

// confirmingLevel is all that a second attempt has to reach, since the first has paid for the alarm.
const confirmingLevel = 0.1

func judge(limit rule, probes []gate.Probe, level float64) Result {
	first, latest := newTally(limit), newTally(limit)
	names, confirmed := make([]string, len(probes)), false
	for i, probe := range probes {
		names[i] = probe.Name
		if probe.Current.UnderLoad() {
			first.queued, latest.queued = true, true
		}
		first.add(probe.Current.Samples, probe.RateLimitsFail)
		samples := probe.Current.Samples
		if newTally(limit).add(probe.Current.Confirmation, probe.RateLimitsFail).n >= gate.MinRuns {
			samples, confirmed = probe.Current.Confirmation, true
		}
		latest.add(samples, probe.RateLimitsFail)
	}
	result := Result{
		Metric: limit.key, Probes: names, Percentile: limit.percentile, Max: latest.bound,
		Over: latest.over, N: latest.n, Failed: latest.failed, P: stats.Significant(latest.chance(), 3),
	}
	figure := latest.figure()
	switch {
	case first.chance() < level && (!confirmed || latest.chance() < confirmingLevel):
		result.Status = Missed
	case latest.n == 0 || latest.failed > latest.n:
		result.Status = Unmeasured
		return result
	case figure > latest.bound:
		result.Status, result.Met = InDoubt, true
	default:
		result.Status, result.Met = Within, true
	}
	result.Figure = &figure
	return result
}

// With returns the results that have the status.
func With(results []Result, status Status) []Result {
	return slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Status != status })
}
