package gate

import (
	"cmp"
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

// onlyRequestShowsSwitch reports whether another model was asked for, where the
// server names none on one side or the other.
func (t trial) onlyRequestShowsSwitch() bool {
	askedForAnother := len(t.rounds) > 0 &&
		!slices.ContainsFunc(t.rounds, func(r Round) bool { return !bothKnownAndUnequal(r.Model, t.Current.Model) })
	return askedForAnother &&
		(len(identityOf(answers(t.reference(false)...))) == 0 || len(identityOf(answers(t.Current.Samples))) == 0)
}

// nameByRequest gives each nameless answer the model that its round asked for.
func (t *trial) nameByRequest() {
	named := func(round Round) Round {
		for _, samples := range []*[]Sample{&round.Samples, &round.Confirmation} {
			*samples = slices.Clone(*samples)
			for i, sample := range *samples {
				(*samples)[i].Model = cmp.Or(sample.Model, round.Model)
			}
		}
		return round
	}
	t.Current, t.rounds = named(t.Current), slices.Clone(t.rounds)
	for i, round := range t.rounds {
		t.rounds[i] = named(round)
	}
	if t.paired() {
		t.Against = &t.rounds[0]
	}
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
