package identity

import (
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Swap is the evidence that other weights answer under the same ID.
type Swap struct {
	Model string `json:"model"`
	// Signs are those that changed. Each has its figures below.
	Signs  []Sign           `json:"signs"`
	Listed []Change[string] `json:"listed,omitempty"`
	Tokens []Change[int]    `json:"tokens,omitempty"`
	// Shift is how far the logprobs moved, and Limit how far noise could move them, in nats.
	Shift float64 `json:"logprob_shift,omitempty"`
	Limit float64 `json:"logprob_limit,omitempty"`
	// Confirmed is set when a second fingerprint showed a change too.
	Confirmed bool `json:"confirmed"`
}

// A Change is one named value, in the reference and now.
type Change[T any] struct {
	Name     string `json:"name"`
	Baseline T      `json:"baseline"`
	Current  T      `json:"current"`
}

// A Match is what a round's fingerprints say beside those of the reference.
type Match struct {
	// Checked are the signs that could be compared.
	Checked []Sign
	// Swap is nil unless one of them changed.
	Swap *Swap
	// Cleared marks a change that a second fingerprint did not show.
	Cleared bool
	// Template is set when the chat template has another length. Logprobs then differ whatever the weights.
	Template *Change[int]
}

// Compare sets a round's fingerprint, and the second one if it was taken again, against those
// of the reference that have its ID. Another ID is a reroute or an alias, and expected to differ.
func (r Rule) Compare(reference, taken []Fingerprint) Match {
	if len(taken) == 0 {
		return Match{}
	}
	first := r.compareOne(reference, taken[0])
	if first.Swap == nil || len(taken) == 1 {
		return first
	}
	second := r.compareOne(reference, taken[1])
	switch {
	case second.Swap != nil:
		second.Swap.Confirmed = true
		return second
	case slices.ContainsFunc(first.Swap.Signs, func(sign Sign) bool { return !slices.Contains(second.Checked, sign) }):
		return first // A sign that could not be taken again clears nothing.
	}
	second.Cleared = true
	return second
}

// mostCompared is far more than a baseline keeps. Every pair of them is compared.
const mostCompared = 64

func (r Rule) compareOne(reference []Fingerprint, now Fingerprint) Match {
	reference = slices.DeleteFunc(slices.Clone(reference), func(old Fingerprint) bool { return r.key(old.Model) != r.key(now.Model) })
	reference = reference[max(len(reference)-mostCompared, 0):]
	var match Match
	swap := Swap{Model: now.Model}
	found := func(sign Sign, checked, changed bool) {
		if checked {
			match.Checked = append(match.Checked, sign)
		}
		if changed {
			swap.Signs, match.Swap = append(swap.Signs, sign), &swap
		}
	}
	var listed, counted bool
	factsOf := func(f Fingerprint) map[string]string { return f.Listed }
	swap.Listed, listed = changes(reference, now, Facts, factsOf, func(a, b string) bool { return a == b })
	found(SignListed, listed, len(swap.Listed) > 0)
	tokensOf := func(f Fingerprint) map[string]int { return f.Tokens }
	swap.Tokens, counted = changes(reference, now, slices.Sorted(maps.Keys(now.Tokens)), tokensOf, sameCount)
	found(SignTokenizer, counted, len(swap.Tokens) > 0)

	reference, match.Template = withTemplate(reference, now)
	shift, limit, compared := logprobShift(reference, now, listed && len(swap.Listed) == 0)
	if shift > limit {
		swap.Shift, swap.Limit = stats.Significant(shift, 3), stats.Significant(limit, 3)
	}
	found(SignLogprobs, compared, shift > limit)
	return match
}

// sameCount allows for a gateway that estimates a count from the length, and rounds it.
func sameCount(a, b int) bool { return max(a-b, b-a) <= 1 }

// changes lists the values that no fingerprint of the reference has, each beside the latest one.
func changes[T any](
	reference []Fingerprint, now Fingerprint, names []string, of func(Fingerprint) map[string]T, same func(a, b T) bool,
) (changed []Change[T], compared bool) {
	for _, name := range names {
		current, taken := of(now)[name]
		var known []T
		for _, old := range reference {
			if value, had := of(old)[name]; had && taken {
				known = append(known, value)
			}
		}
		compared = compared || len(known) > 0
		if len(known) > 0 && !slices.ContainsFunc(known, func(value T) bool { return same(value, current) }) {
			changed = append(changed, Change[T]{name, known[len(known)-1], current})
		}
	}
	return changed, compared
}

// withTemplate keeps the fingerprints that may have had this one's template. If none did, it says what changed.
func withTemplate(reference []Fingerprint, now Fingerprint) ([]Fingerprint, *Change[int]) {
	alike := slices.DeleteFunc(slices.Clone(reference), func(old Fingerprint) bool {
		return old.Template != 0 && now.Template != 0 && old.Template != now.Template
	})
	if len(alike) == 0 && len(reference) > 0 {
		return nil, &Change[int]{Baseline: reference[len(reference)-1].Template, Current: now.Template}
	}
	return alike, nil
}
