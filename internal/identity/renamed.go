package identity

import "slices"

// Renamed reports whether a fingerprint under an ID that the reference lacks shows the weights of one that it has.
func (r Rule) Renamed(reference, taken []Fingerprint) (Alias, bool) {
	if len(taken) == 0 {
		return Alias{}, false
	}
	now := taken[0]
	if slices.ContainsFunc(reference, func(old Fingerprint) bool { return r.key(old.Model) == r.key(now.Model) }) {
		return Alias{}, false
	}
	for _, old := range slices.Backward(reference[max(len(reference)-mostCompared, 0):]) {
		if r.sameWeights(old, now) {
			return Alias{ID: now.Model, CountsAs: old.Model, SameWeights: true}, true
		}
	}
	return Alias{}, false
}

// sameWeights takes a digest or exact logprobs for proof. A model's fine-tunes share its size and its
// tokenizer, and two snapshots of a hosted model may differ by less than the replicas of one.
func (r Rule) sameWeights(old, now Fingerprint) bool {
	now.Model = old.Model
	match := r.compareOne([]Fingerprint{old}, now)
	sameDigest := now.Listed[FactDigest] != "" && now.Listed[FactDigest] == old.Listed[FactDigest]
	exact := !old.Coarse && !now.Coarse && (!now.Remote || slices.Contains(match.Checked, SignListed))
	return match.Swap == nil && (sameDigest || exact && slices.Contains(match.Checked, SignLogprobs))
}
