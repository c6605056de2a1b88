package gate

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A trial is the comparison of one probe.
type trial struct {
	Probe
	options Options
	// rounds are the usable rounds of the baseline, or the base arm.
	rounds []Round
	// known are the models that answered in those rounds.
	known identity.Models
	// blocked is why there is no verdict, if there is none.
	blocked *obstacle
	first   attempt
}

// An attempt is one set of requests, measured.
type attempt struct {
	// rerouted are the answers from a model that the reference lacks.
	rerouted []Sample
	// gated is false when too few answers are left without those. The
	// comparison then takes in all of them, and is only shown.
	gated bool
	comparison
	// creep is the comparison with the first rounds, if there are later ones.
	creep *comparison
}

func newTrial(probe Probe, options Options) trial {
	t := trial{Probe: probe, options: options}
	var unusable *obstacle
	if t.paired() {
		t.rounds = []Round{*probe.Against}
		if probe.Against.Request.Differs(probe.Current.Request) {
			unusable = &obstacle{ReasonRequestChanged, finding.RequestChanged{Reference: finding.BaseArm}}
		}
	} else {
		t.rounds, unusable = usableRounds(probe.Baseline, probe.Current.Request)
	}
	if identity.OnlyRequestShowsSwitch(sidesOf(t.rounds), identity.Side{Requested: t.Current.Model, Samples: t.Current.Samples}) {
		t.nameByRequest()
	}
	t.known = identity.Of(answers(t.reference(false)...))
	t.blocked = cmp.Or(options.obstacle(), unusable, t.notTheModelsTimings(), t.shortage(false), t.stoppedEarly())
	if t.blocked == nil {
		t.first = t.measure(false)
	}
	return t
}

func (t trial) paired() bool { return t.Against != nil }
func (t trial) gated() bool  { return t.blocked == nil && t.first.gated }

// comparesTwoModels reports whether the arms were asked for different models.
// Whoever does that wants to know which is slower, so it is no reroute.
func (t trial) comparesTwoModels() bool {
	return t.paired() && identity.Differ(t.Against.Model, t.Current.Model)
}

func (r Round) attempt(second bool) []Sample {
	if second {
		return r.Confirmation
	}
	return r.Samples
}

// reference returns the samples, by round, that the first or second attempt is compared with.
func (t trial) reference(second bool) [][]Sample {
	if t.paired() {
		return [][]Sample{t.Against.attempt(second)}
	}
	reference := make([][]Sample, len(t.rounds))
	for i, round := range t.rounds {
		reference[i] = bothAttempts(round)
	}
	return reference
}

func (t trial) shortage(second bool) *obstacle {
	samples := t.Current.attempt(second)
	if !t.paired() {
		return tooFewAnswers(samples, "")
	}
	return cmp.Or(tooFewAnswers(samples, "head"), tooFewPairs(t.Against.attempt(second), samples))
}

func (t trial) stoppedEarly() *obstacle {
	if t.Current.Incomplete || t.paired() && t.Against.Incomplete {
		return &obstacle{ReasonIncomplete, finding.Incomplete{}}
	}
	return nil
}

// measure needs an attempt without a shortage.
func (t trial) measure(second bool) attempt {
	a := attempt{comparison: comparison{sent: t.Current.attempt(second)}, gated: true}
	reference, judged := t.reference(second), filter(a.sent, isFresh)
	if !t.comparesTwoModels() {
		a.rerouted = filter(a.sent, t.known.Lacks)
	}
	if len(a.rerouted) > 0 {
		// A timeout names no model, so it cannot be held against the baseline's.
		kept := filter(judged, func(s Sample) bool { return metric.Answered(s) && !t.known.Lacks(s) })
		a.gated = len(kept) >= MinRuns && (!t.paired() || countPairs(reference[0], kept) >= MinRuns)
		if a.gated {
			judged = kept
		}
	}
	if a.gated && len(t.known) > 1 && !t.comparesTwoModels() {
		reference, judged = alignModels(reference, judged)
	}

	c := comparison{options: t.options, reference: reference, sent: a.sent, current: judged, paired: t.paired()}
	a.comparison = c.measure()
	if a.gated && len(reference) > FirstRounds {
		c.reference = reference[:FirstRounds]
		a.creep = new(c.measure())
	}
	return a
}

func (a attempt) tests() []stats.Test {
	tests := a.found.tests(weights)
	if a.creep != nil {
		tests = append(tests, a.creep.found.tests(creepWeights)...)
	}
	return tests
}

// withinFirstRounds reports whether nothing is suspect against the first rounds.
// A duration within the baseline's ordinary ups and downs is not: a baseline
// that refused its slower nights would come to fail them.
func (a attempt) withinFirstRounds() bool {
	const ordinarySteps = 3
	for key, f := range cmp.Or(a.creep, &a.comparison).found {
		ordinary := f.ratioOf != nil && f.size() < ordinarySteps*a.found[key].step
		if f.worse && !ordinary && key != PathTax {
			return false
		}
	}
	return true
}

func (t trial) askedForSameModel() bool {
	return slices.ContainsFunc(t.rounds, func(r Round) bool { return r.Model == t.Current.Model })
}
