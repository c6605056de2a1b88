package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// mostOpenNotes keeps a large suite's notes from pushing the next step out of sight.
const mostOpenNotes = 5

// notes sorts the remarks into those that a reader must see and those for the fold.
// Beside a regression, only what was left unjudged and a change of model stay open.
func (c Check) notes(probes []judged) (open, folded []string) {
	var pressing, remarks, background grouped
	for _, probe := range probes {
		switch {
		case probe.Verdict != gate.Inconclusive || probe.Cause == c.headlineCause():
		case c.Stopped != "" && probe.input.Current.Incomplete && probe.Reason == gate.ReasonTooFewRuns:
			background.add(probe.Name, probe.Cause) // Why the round stopped is said already.
		default:
			pressing.add(probe.Name, probe.Cause)
		}
		switch line, same := probe.modelLine(); {
		case line == "":
		case same && c.Result.Verdict != gate.Pass || probe.Verdict == gate.Reroute:
			background.add(probe.Name, line)
		default:
			pressing.add(probe.Name, line)
		}
		for _, note := range probe.Notes {
			remarks.add(probe.Name, note)
		}
		if probe.Verdict == gate.Regression {
			for _, sentence := range []string{probe.Cause, probe.Evidence, probe.serverTimings()} {
				background.add(probe.Name, sentence)
			}
		}
	}
	open = slices.Concat(pressing.sentences(len(probes)), c.Notes, c.roundNotes())
	if c.Result.Verdict == gate.Regression {
		folded = remarks.sentences(len(probes))
	} else {
		var brief []string
		brief, folded = remarks.brief(len(probes))
		open = append(open, brief...)
	}
	shown := min(len(open), mostOpenNotes)
	return open[:shown], slices.Concat(open[shown:], folded, background.sentences(len(probes)))
}

func (p judged) modelLine() (line string, same bool) {
	switch before, now := safe.CodeList(p.BaselineModels), safe.CodeList(p.Models); {
	case now == "" || before == "":
		return "", false
	case before == now:
		return fmt.Sprintf("Model: %s, as in the %s.", now, p.reference()), true
	default:
		return fmt.Sprintf("Model: %s now, %s in the %s.", now, before, p.reference()), false
	}
}
