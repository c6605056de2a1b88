package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A remark is a finding, with the probes that share it.
type remark struct {
	finding.Sentence
	probes []string
}

// grouped collects findings about probes, so that one that several share is said once.
type grouped []remark

func (g *grouped) add(probe string, found finding.Sentence) {
	if found.IsZero() {
		return
	}
	i := slices.IndexFunc(*g, func(known remark) bool { return known.Equal(found) })
	if i < 0 {
		i = len(*g)
		*g = append(*g, remark{Sentence: found})
	}
	(*g)[i].probes = append((*g)[i].probes, probe)
}

// among names the remark's probes, unless it holds for all of them.
func (r remark) among(allProbes int) string {
	switch {
	case len(r.probes) < allProbes:
		return safe.CodeList(r.probes) + ": " + r.String()
	case allProbes > 1 && r.Counts():
		return "In each probe, " + r.String() // The count would read as that of them all.
	default:
		return r.String()
	}
}

func (g grouped) sentences(allProbes int) []string {
	sentences := make([]string, len(g))
	for i, each := range g {
		sentences[i] = each.among(allProbes)
	}
	return sentences
}

// brief is sentences, with one standing for three or more that differ only in their figures. It also returns those others.
func (g grouped) brief(allProbes int) (shown, others []string) {
	const several = 3
	for _, each := range g {
		kind := slices.DeleteFunc(slices.Clone(g), func(other remark) bool { return !other.Alike(each.Sentence) })
		switch {
		case len(kind) < several:
			shown = append(shown, each.among(allProbes))
		case kind[0].Equal(each.Sentence):
			more := 0
			for _, other := range kind[1:] {
				more += len(other.probes)
			}
			shown = append(shown, fmt.Sprintf("%s, and likewise %s: %s", safe.CodeList(each.probes), words.Plural(more, "more probe"), each))
		default:
			others = append(others, each.among(allProbes))
		}
	}
	return shown, others
}
