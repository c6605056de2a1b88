package view

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// grouped collects sentences about probes, so that one that several share is said once.
type grouped struct {
	order  []string
	probes map[string][]string
}

func (g *grouped) add(probe, sentence string) {
	if sentence == "" {
		return
	}
	if g.probes == nil {
		g.probes = map[string][]string{}
	}
	if g.probes[sentence] == nil {
		g.order = append(g.order, sentence)
	}
	g.probes[sentence] = append(g.probes[sentence], probe)
}

// sentences names the probes of each sentence, unless it holds for all of them.
func (g *grouped) sentences(allProbes int) []string {
	sentences := make([]string, len(g.order))
	for i, sentence := range g.order {
		switch probes := g.probes[sentence]; {
		case len(probes) < allProbes:
			sentences[i] = safe.CodeList(probes) + ": " + ofProbes(len(probes), sentence)
		case allProbes > 1 && unicode.IsDigit(rune(sentence[0])):
			sentences[i] = "In each probe, " + sentence // The count would read as that of them all.
		default:
			sentences[i] = ofProbes(allProbes, sentence)
		}
	}
	return sentences
}

// brief is sentences, with one standing for three or more that differ only in their figures. It also returns those others.
func (g *grouped) brief(allProbes int) (shown, others []string) {
	const several = 3
	alike := map[string][]string{}
	for _, sentence := range g.order {
		shape := withoutFigures(sentence)
		alike[shape] = append(alike[shape], sentence)
	}
	for i, named := range g.sentences(allProbes) {
		switch kind := alike[withoutFigures(g.order[i])]; {
		case len(kind) < several:
			shown = append(shown, named)
		case kind[0] == g.order[i]:
			more := 0
			for _, sentence := range kind[1:] {
				more += len(g.probes[sentence])
			}
			shown = append(shown, fmt.Sprintf("%s, and likewise %s: %s", safe.CodeList(g.probes[kind[0]]), words.Plural(more, "more probe"), kind[0]))
		default:
			others = append(others, named)
		}
	}
	return shown, others
}

var nameOrFigure = regexp.MustCompile("`[^`]*`|" + `\d[\d,.]*( m?s\b)?`)

// withoutFigures keeps the digits of a name, such as a model's ID.
func withoutFigures(sentence string) string {
	return nameOrFigure.ReplaceAllStringFunc(sentence, func(found string) string {
		if found[0] == '`' {
			return found
		}
		return "0"
	})
}

// ofProbes fits a sentence about one probe to the number that share it.
func ofProbes(count int, sentence string) string {
	if start, found := strings.CutSuffix(sentence, " this probe."); found && count > 1 {
		return start + " these probes."
	}
	return sentence
}
