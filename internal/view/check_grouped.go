package view

import "github.com/tokenlag/tokenlag/internal/text/safe"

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
		sentences[i] = sentence
		if probes := g.probes[sentence]; len(probes) < allProbes {
			sentences[i] = safe.CodeList(probes) + ": " + sentence
		}
	}
	return sentences
}
