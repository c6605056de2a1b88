package gate

import (
	"maps"
	"slices"
	"strings"
)

// An identity is the models that answered, each with the digests seen for it.
type identity map[string]map[string]bool

func identityOf(answers []Sample) identity {
	id := identity{}
	for _, sample := range answers {
		if sample.Model == "" {
			continue
		}
		if id[sample.Model] == nil {
			id[sample.Model] = map[string]bool{}
		}
		if sample.Digest != "" {
			id[sample.Model][sample.Digest] = true
		}
	}
	return id
}

// lacks reports whether another model gave the answer. A name or a digest that
// either side does not know is no evidence of that.
func (id identity) lacks(s Sample) bool {
	if !s.answered() || s.Model == "" || len(id) == 0 {
		return false
	}
	digests, named := id[s.Model]
	return !named || s.Digest != "" && len(digests) > 0 && !digests[s.Digest]
}

// names lists the models, with their digests where only those tell them from the other side's.
func (id identity) names(other identity) []string {
	names := []string{}
	for model, digests := range id {
		if len(digests) == 0 || len(other[model]) == 0 || maps.Equal(digests, other[model]) {
			names = append(names, model)
			continue
		}
		for digest := range digests {
			names = append(names, model+"@"+shortDigest(digest))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func shortDigest(digest string) string {
	const shown = 12
	runes := []rune(strings.TrimPrefix(digest, "sha256:"))
	return string(runes[:min(len(runes), shown)])
}

// canVerify reports whether some answer says more of its model than the
// request did, in a way that can be compared with this identity.
func (id identity) canVerify(requested string, answers []Sample) bool {
	return len(id) > 0 && slices.ContainsFunc(answers, func(s Sample) bool {
		return s.Digest != "" && len(id[s.Model]) > 0 || s.Model != "" && s.Model != requested
	})
}
