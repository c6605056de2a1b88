// Package identity holds the one rule for "the same model".
package identity

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// Models are those that answered, each with the digests seen for it.
type Models map[string]map[string]bool

// Of gathers the models that gave the answers among the samples.
func Of(samples []metric.Sample) Models {
	models := Models{}
	for _, sample := range samples {
		if sample.Model == "" || !metric.Answered(sample) {
			continue
		}
		if models[sample.Model] == nil {
			models[sample.Model] = map[string]bool{}
		}
		if sample.Digest != "" {
			models[sample.Model][sample.Digest] = true
		}
	}
	return models
}

// Lacks reports whether another model gave the answer. A name or a digest that
// either side does not know is no evidence of that.
func (m Models) Lacks(s metric.Sample) bool {
	if !metric.Answered(s) || s.Model == "" || len(m) == 0 {
		return false
	}
	digests, named := m[s.Model]
	return !named || s.Digest != "" && len(digests) > 0 && !digests[s.Digest]
}

// Names lists the models, with their digests where only those tell them from the other side's.
func (m Models) Names(other Models) []string {
	names := []string{}
	for model, digests := range m {
		if len(digests) == 0 || len(other[model]) == 0 || maps.Equal(digests, other[model]) {
			names = append(names, model)
			continue
		}
		for digest := range digests {
			names = append(names, WithDigest(model, digest))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// WithDigest names a model with the start of its digest.
func WithDigest(model, digest string) string { return model + "@" + ShortDigest(digest) }

// ShortDigest is the start of a digest.
func ShortDigest(digest string) string {
	const shown = 12
	runes := []rune(strings.TrimPrefix(digest, "sha256:"))
	return string(runes[:min(len(runes), shown)])
}

// CanVerify reports whether some answer says more of its model than the
// request did, in a way that can be compared with these.
func (m Models) CanVerify(requested string, answers []metric.Sample) bool {
	return len(m) > 0 && slices.ContainsFunc(answers, func(s metric.Sample) bool {
		return s.Digest != "" && len(m[s.Model]) > 0 || s.Model != "" && !strings.EqualFold(s.Model, requested)
	})
}

// A Side is one round: the model that was asked for, and what came back.
type Side struct {
	Requested string
	Samples   []metric.Sample
}

// OnlyRequestShowsSwitch reports whether another model was asked for, where the
// server names none on one side or the other. The answers are then named ByRequest.
func OnlyRequestShowsSwitch(before []Side, now Side) bool {
	named := false
	for _, side := range before {
		if !Differ(side.Requested, now.Requested) {
			return false
		}
		named = named || len(Of(side.Samples)) > 0
	}
	return len(before) > 0 && (!named || len(Of(now.Samples)) == 0)
}

// Differ reports whether two requested models are both known and not the same.
func Differ(a, b string) bool { return a != "" && b != "" && !strings.EqualFold(a, b) }

// ByRequest returns the samples with the requested model in place of a missing name.
func (s Side) ByRequest() []metric.Sample {
	named := slices.Clone(s.Samples)
	for i := range named {
		named[i].Model = cmp.Or(named[i].Model, s.Requested)
	}
	return named
}

// Strangers returns the models that answered now and never before, and those that answered before.
func Strangers(before []Side, now Side, rule Rule) (strangers, known Models) {
	samplesOf := func(side Side) []metric.Sample { return side.Samples }
	if OnlyRequestShowsSwitch(before, now) {
		samplesOf = Side.ByRequest
	}
	var earlier []metric.Sample
	for _, side := range before {
		earlier = append(earlier, samplesOf(side)...)
	}
	namer := rule.Namer()
	known = Of(namer.Rename(earlier))
	return Of(slices.DeleteFunc(namer.Rename(samplesOf(now)), func(s metric.Sample) bool { return !known.Lacks(s) })), known
}
