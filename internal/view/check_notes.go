package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// mostOpenNotes keeps a large suite's notes from pushing the next step out of sight.
const mostOpenNotes = 5

// notes sorts the remarks into those that a reader must see and those for the fold.
// Beside a regression, only what was left unjudged, a change of model and a failing tool stay open.
func (c Check) notes(probes []judged) (open, folded []string) {
	var pressing, remarks, background grouped
	for _, probe := range probes {
		switch {
		case probe.Verdict != gate.Inconclusive || c.inHeadline(probe.ProbeResult):
		case c.Events.GaveUp != nil && probe.Input.Current.Short && probe.Reason == gate.ReasonTooFewRuns:
			background.add(probe.Name, probe.Cause) // Why the round stopped is said already.
		default:
			pressing.add(probe.Name, probe.Cause)
		}
		switch line := (modelLine{probe.BaselineModels, probe.Models, probe.reference()}); {
		case len(line.before) == 0 || len(line.now) == 0:
		case line.same() && c.Verdict != gate.Pass || probe.Verdict == gate.Reroute:
			background.add(probe.Name, finding.Of(line))
		default:
			pressing.add(probe.Name, finding.Of(line))
		}
		for _, note := range probe.Notes {
			if _, fails := note.Finding.(finding.FailingTool); fails {
				pressing.add(probe.Name, note)
			} else {
				remarks.add(probe.Name, note)
			}
		}
		if probe.Verdict == gate.Regression {
			background.add(probe.Name, probe.Cause)
			background.add(probe.Name, probe.Evidence)
		}
	}
	open = slices.Concat(pressing.sentences(len(probes)), c.Notes, finding.Words(c.Findings), c.roundNotes())
	if c.Verdict == gate.Regression {
		folded = remarks.sentences(len(probes))
	} else {
		var brief []string
		brief, folded = remarks.brief(len(probes))
		open = append(open, brief...)
	}
	shown := min(len(open), mostOpenNotes)
	return open[:shown], slices.Concat(open[shown:], folded, background.sentences(len(probes)))
}

// A modelLine names the models that answered, before and now.
type modelLine struct {
	before, now []string
	reference   string
}

func (m modelLine) same() bool { return slices.Equal(m.before, m.now) }

func (m modelLine) String() string {
	if m.same() {
		return fmt.Sprintf("Model: %s, as in the %s.", safe.CodeList(m.now), m.reference)
	}
	return fmt.Sprintf("Model: %s now, %s in the %s.", safe.CodeList(m.now), safe.CodeList(m.before), m.reference)
}
