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

// alignModels lets a baseline hold models of different speeds. It scales the
// timings of each to those of the model that answers most now, so that a change
// in their mix is neither a regression nor a cover for one.
func alignModels(reference [][]Sample, current []Sample) ([][]Sample, []Sample) {
	byModel := groupByModel(answers(reference...))
	maps.DeleteFunc(byModel, func(_ string, samples []Sample) bool { return len(samples) < leastValues })
	if len(byModel) < 2 {
		return reference, current
	}
	answersNow := groupByModel(answers(current))
	usual := slices.MaxFunc(slices.Sorted(maps.Keys(byModel)), func(a, b string) int {
		return len(answersNow[a]) - len(answersNow[b])
	})
	paces := map[string]pace{}
	for model, samples := range byModel {
		paces[model] = paceBetween(samples, byModel[usual])
	}
	align := func(samples []Sample) []Sample {
		aligned := slices.Clone(samples)
		for i, sample := range aligned {
			if pace, known := paces[sample.Model]; known && sample.answered() {
				aligned[i] = pace.apply(sample)
			}
		}
		return aligned
	}
	aligned := make([][]Sample, len(reference))
	for i, samples := range reference {
		aligned[i] = align(samples)
	}
	return aligned, align(current)
}

func groupByModel(samples []Sample) map[string][]Sample {
	groups := map[string][]Sample{}
	for _, sample := range samples {
		groups[sample.Model] = append(groups[sample.Model], sample)
	}
	return groups
}

// A pace is the factors that turn one model's timings into another's.
type pace struct{ ttft, gen, gap, stall float64 }

func paceBetween(from, to []Sample) pace {
	factor := func(f figure) float64 {
		if have, want := f.median(from), f.median(to); have > 0 && want > 0 {
			return want / have
		}
		return 1
	}
	// Gaps are later compared per token, so a difference in chunk size is left in them.
	gap := factor(Sample.gap) / factor(Sample.tokensPerChunk)
	return pace{factor(Sample.ttft), factor(Sample.gen), gap, factor(Sample.stall)}
}

func (p pace) apply(s Sample) Sample {
	s.TTFT = min(s.TTFT, longest) * p.ttft
	s.Gen, s.Gap, s.Stall = times(s.Gen, p.gen), times(s.Gap, p.gap), times(s.Stall, p.stall)
	return s
}
