package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// A trial is the comparison of one probe.
type trial struct {
	Probe
	policy Policy
	// rounds are the usable rounds of the baseline, or the base arm.
	rounds []Round
	// known are the models that answered in those rounds.
	known identity.Models
	// blocked is why there is no verdict, if there is none.
	blocked *obstacle
	// first is nil when the probe is blocked, and second also without a confirmation.
	first, second *attempt
	// aliases are the IDs that count as another.
	aliases []identity.Alias
	// match is what the fingerprints show.
	match identity.Match
}

func newTrial(probe Probe, policy Policy) trial {
	policy = policy.forProbe(probe.nameInSuite())
	t := trial{Probe: probe, policy: policy}
	var unusable *obstacle
	if t.paired() {
		t.rounds = []Round{*probe.Against}
		if !probe.edited() && probe.Against.Request.Differs(probe.Current.Request) {
			unusable = &obstacle{ReasonRequestChanged, finding.RequestChanged{Reference: finding.BaseArm}}
		}
	} else {
		t.rounds, unusable = usableRounds(probe.Baseline, probe.Current.Request)
	}
	t.compareFingerprints()
	t.nameModels()
	if metric.RateLimited.Counts(policy.terms(probe)) {
		t.rewrite(func(_ Round, samples []Sample) []Sample { return rateLimitsAsFailures(samples) })
	}
	if t.Current.UnderLoad() {
		t.rewrite(inOrderOfArrival)
	}
	t.known = identity.Of(slices.Concat(t.reference(false)...))

	t.blocked = cmp.Or(policy.obstacle(), t.generatorLimit(), t.bypass(), unusable, t.notTheModelsTimings(), t.newlyRefused())
	if t.blocked == nil && t.unfinished() && t.Current.Ending != OutOfTime {
		t.blocked = cmp.Or(t.shortage(false), &obstacle{ReasonIncomplete, finding.Incomplete{}})
	}
	if t.blocked == nil {
		t.first = t.measure(false)
		if t.Current.Second != nil {
			t.second = t.measure(true)
		}
	}
	return t
}

// rewrite replaces the samples of every attempt, the reference's first, and leaves the caller's as they are.
func (t *trial) rewrite(change func(Round, []Sample) []Sample) {
	rounds := append(slices.Clone(t.rounds), t.Current)
	for i, round := range rounds {
		rounds[i].Samples = change(round, round.Samples)
		if round.Second != nil {
			second := *round.Second
			second.Samples = change(round, second.Samples)
			rounds[i].Second = &second
		}
	}
	t.rounds, t.Current = rounds[:len(t.rounds)], rounds[len(t.rounds)]
	if t.paired() {
		t.Against = &t.rounds[0]
	}
}

func (p Policy) terms(probe Probe) metric.Terms {
	return metric.Terms{RateLimitsFail: p.RateLimitsFail, UnderLoad: probe.Current.UnderLoad()}
}

func rateLimitsAsFailures(samples []Sample) []Sample {
	samples = slices.Clone(samples)
	for i := range samples {
		if samples[i].Failure == metric.RateLimited {
			samples[i].Failure = turnedAway
		}
	}
	return samples
}

// turnedAway is a rate limit that counts as a failure.
const turnedAway metric.Failure = "turned_away"

func (t trial) paired() bool { return t.Against != nil }

// comparesTwoModels reports whether the arms were asked for different models.
// Whoever does that wants to know which is slower, so it is no reroute.
func (t trial) comparesTwoModels() bool {
	return t.paired() && identity.Differ(t.Against.Model, t.Current.Model)
}

// referenceRounds returns what the first or second attempt is compared with.
func (t trial) referenceRounds(second bool) []Round {
	if t.paired() {
		return []Round{t.Against.attempt(second)}
	}
	return t.rounds
}

// reference returns their samples, by round.
func (t trial) reference(second bool) [][]Sample {
	var reference [][]Sample
	for _, round := range t.referenceRounds(second) {
		reference = append(reference, round.BothAttempts())
	}
	return reference
}

func (t trial) shortage(second bool) *obstacle {
	samples := t.Current.attempt(second).Samples
	if !t.paired() {
		return tooFewAnswers(samples, "")
	}
	return cmp.Or(tooFewAnswers(samples, "head"), tooFewPairs(t.Against.attempt(second).Samples, samples))
}

func (t trial) unfinished() bool { return t.Current.Short || t.paired() && t.Against.Short }

func (t trial) askedForSameModel() bool {
	return slices.ContainsFunc(t.rounds, func(r Round) bool { return strings.EqualFold(r.Model, t.Current.Model) })
}
