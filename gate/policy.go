package gate

import "github.com/tokenlag/tokenlag/internal/metric"

// A Policy is all that a suite says about verdicts. Start from DefaultOptions: a zero field means zero.
type Policy struct {
	// Tolerance is the relative slowdown below which nothing fails. Tolerances replace it, by a probe's name in the suite.
	Tolerance  float64
	Tolerances map[string]float64
	// Bounds are the metrics' own settings.
	Bounds map[metric.Key]Bounds
	// RuleOut is the relative slowdown that a pass must rule out, or else it is inconclusive. At 0 it need not.
	RuleOut float64
	// Drift is the spread between rounds that is assumed until the baseline shows its own.
	Drift float64
	// Alpha is the chance of a false alarm allowed for everything that can fail a check.
	Alpha float64
	// RateLimitsFail counts a request that met a rate limit as a failed one. Under load it always does.
	RateLimitsFail bool
	// SameModel holds patterns, such as "gpt-x-*". Served IDs that match one are one model.
	SameModel []string

	// Stages are the parts of the wait that the suite names.
	Stages []NamedStage

	Objectives
	Edits EditPolicy

	// Advisory keeps a regression from failing the job, and FailOnReroute makes a reroute fail it.
	Advisory, FailOnReroute bool
}

// DefaultOptions returns the policy that the tokenlag command starts from.
func DefaultOptions() Policy {
	return Policy{Tolerance: 0.10, Drift: 0.10, Alpha: 0.05}
}

// ComparisonOnly returns the policy without its objectives, and without a slowdown to rule out.
// The comparison keeps the part of alpha that it has in a check.
func (p Policy) ComparisonOnly() Policy {
	p.Alpha, _ = p.shareAlpha(p.count(nil))
	p.Objectives, p.RuleOut = Objectives{}, 0
	return p
}

// shareAlpha gives the comparison its part of alpha, and each of so many objectives its own.
func (p Policy) shareAlpha(objectives int) (comparison, eachObjective float64) {
	if objectives == 0 {
		return p.Alpha, 0
	}
	return p.Alpha * (1 - objectivesPart), p.Alpha * objectivesPart / float64(objectives)
}
