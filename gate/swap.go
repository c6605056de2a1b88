package gate

import (
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
)

// compareFingerprints comes before the models are told apart.
func (t *trial) compareFingerprints() {
	if t.comparesTwoModels() {
		return
	}
	var reference []identity.Fingerprint
	for _, round := range t.rounds {
		reference = append(reference, round.Fingerprints...)
	}
	rule := identity.Rule{IgnoreFolders: t.paired()}
	if alias, renamed := rule.Renamed(reference, t.Current.Fingerprints); renamed {
		t.takeOldName(alias)
	}
	t.match = rule.Compare(reference, t.Current.Fingerprints)
	isDigest := func(c identity.Change[string]) bool { return c.Name == identity.FactDigest }
	if swap := t.match.Swap; swap != nil && slices.ContainsFunc(swap.Listed, isDigest) {
		// The swap reports the digest. Left on the samples, it would set their latency aside.
		t.rewrite(func(_ Round, samples []Sample) []Sample { return withoutDigests(samples) })
	}
}

// takeOldName gives the same weights the name that they had in the reference.
func (t *trial) takeOldName(alias identity.Alias) {
	t.aliases = append(t.aliases, alias)
	t.Current.Fingerprints = slices.Clone(t.Current.Fingerprints)
	for i := range t.Current.Fingerprints {
		t.Current.Fingerprints[i].Model = alias.CountsAs
	}
	t.rewrite(func(round Round, samples []Sample) []Sample {
		samples = identity.Side{Requested: round.Model, Samples: samples}.ByRequest()
		for i := range samples {
			if strings.EqualFold(samples[i].Model, alias.ID) {
				samples[i].Model = alias.CountsAs
			}
		}
		return samples
	})
}

func withoutDigests(samples []Sample) []Sample {
	samples = slices.Clone(samples)
	for i := range samples {
		samples[i].Digest = ""
	}
	return samples
}

// weighFingerprint adds what the fingerprint shows to a verdict on latency and IDs, which it never softens.
func (t trial) weighFingerprint(result *ProbeResult, a *attempt) {
	result.IdentityChecked, result.Swap = t.match.Checked, t.match.Swap
	result.IdentityUnverified = result.IdentityUnverified && len(t.match.Checked) == 0
	result.Recordable = result.Recordable && t.match.Swap == nil && !t.match.Cleared
	if slices.ContainsFunc(t.aliases, func(alias identity.Alias) bool { return alias.SameWeights }) {
		result.Recordable = false // A baseline starts anew under a new name, which a person should choose.
	}
	if t.match.Swap == nil {
		return
	}
	result.Silent = result.Silent || t.askedForSameModel()
	swap := finding.Swap{Swap: *t.match.Swap, Reference: a.against()}
	result.SwapFinding = swap
	if result.Verdict == Pass {
		result.Verdict, result.Cause, result.Oddities = Reroute, finding.Of(swap), nil
	} else {
		result.note(swap)
	}
}

func (t trial) fingerprintNotes(a *attempt) []finding.Finding {
	var notes []finding.Finding
	switch {
	case t.match.Swap != nil, len(t.Current.Fingerprints) == 0, len(a.rerouted) > 0, t.comparesTwoModels():
		return nil
	case t.match.Cleared:
		notes = append(notes, finding.SwapCleared{})
	case len(t.match.Checked) > 0:
		notes = append(notes, finding.Checked{Signs: t.match.Checked, Reference: a.against()})
	case t.match.Template == nil && !t.edited():
		notes = append(notes, finding.Uncompared{Reference: a.against()})
	}
	if t.match.Template != nil {
		notes = append(notes, finding.Template(*t.match.Template))
	}
	return notes
}
