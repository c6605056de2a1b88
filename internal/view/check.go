// Package view lays out what each command shows, as a render.Document and as JSON.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A Check is an outcome with what its reader's surroundings add to it.
type Check struct {
	check.Outcome
	// Notices stand right under the verdict, such as that a pull request edits the baseline.
	Notices []string
	// Facts join the closing line, such as the commit that was checked.
	Facts    []string
	Remedies Remedies
}

// mostOpenProbes is how many probes a reader sees before the rest fold away.
const mostOpenProbes = 5

// A judged probe is a result beside what it was made from.
type judged struct {
	gate.ProbeResult
	input gate.Probe
}

// Document lays the check out: the verdict, the figures, the models, the cause and the next step.
func (c Check) Document() render.Document { return c.layout(false) }

// Page is the Document with the pictures that only HTML can show, in place of those made of text.
func (c Check) Page() render.Document { return c.layout(true) }

func (c Check) layout(page bool) render.Document {
	document := render.Document{Tone: c.tone(), Headline: c.Headline()}
	for _, notice := range c.Notices {
		document.Add(render.Paragraph(notice))
	}
	probes := c.byGravity()
	open := probes[:min(len(probes), mostOpenProbes)]
	if table := c.mainTable(open); len(table.Rows) > 0 {
		document.Add(table)
	}
	if rest := len(probes) - len(open); rest > 0 {
		document.Add(render.Paragraph(fmt.Sprintf("And %s: %s.", words.Plural(rest, "more probe"), verdictTally(probes[len(open):]))))
	}
	document.Add(modelLines(probes)...)
	for _, probe := range open {
		document.Add(c.explanation(probe)...)
		if picture := probe.sketches(c.about(probe.Name)); picture != "" && !page {
			document.Add(render.Preformatted(picture))
		}
	}
	document.Add(c.noteBlocks(probes)...)
	if c.Budget != nil {
		document.Add(BudgetBlocks(*c.Budget)...)
	}
	document.Add(stepBlocks(c.NextSteps())...)
	if page && len(probes) > 0 {
		document.Add(CheckFigures(c.Inputs, c.Result, c.Round.Rows)...)
	}
	document.Add(c.details(probes)...)
	if closing := c.closingLine(); closing != "" {
		document.Add(render.Paragraph(closing))
	}
	return document
}

func (c Check) tone() render.Tone {
	switch verdict := c.Result.Verdict; {
	case verdict == gate.Pass:
		return render.Good
	case verdict == check.Skipped:
		return render.Neutral
	case verdict == gate.Regression, verdict == gate.Reroute && c.FailOnReroute:
		return render.Bad
	default:
		return render.Warning
	}
}

var verdictsInReadingOrder = []gate.Verdict{gate.Regression, gate.Inconclusive, gate.Reroute, gate.Pass}

// byGravity puts first the probes that need a person, then the passes with something suspect.
func (c Check) byGravity() []judged {
	probes := make([]judged, len(c.Result.Probes))
	for i, result := range c.Result.Probes {
		probes[i] = judged{result, c.Inputs[i]}
	}
	slices.SortStableFunc(probes, func(a, b judged) int {
		return cmp.Or(
			slices.Index(verdictsInReadingOrder, a.Verdict)-slices.Index(verdictsInReadingOrder, b.Verdict),
			b.doubts()-a.doubts(),
		)
	})
	return probes
}

// doubts counts the suspect metrics of a pass. Other verdicts keep the suite's order, as the headline does.
func (p judged) doubts() int {
	if p.Verdict != gate.Pass {
		return 0
	}
	return len(metricsWith(p.Metrics, gate.Suspect))
}

func verdictTally(probes []judged) string {
	counts := map[gate.Verdict]int{}
	for _, probe := range probes {
		counts[probe.Verdict]++
	}
	var parts []string
	for _, verdict := range verdictsInReadingOrder {
		if counts[verdict] > 0 {
			parts = append(parts, words.Count(counts[verdict])+" "+string(verdict))
		}
	}
	return strings.Join(parts, ", ")
}

// modelLines names the models, once for each pairing that occurs.
func modelLines(probes []judged) []render.Block {
	var lines grouped
	for _, probe := range probes {
		before, now := safe.CodeList(probe.BaselineModels), safe.CodeList(probe.Models)
		switch {
		case now == "" || before == "":
		case before == now:
			lines.add(probe.Name, fmt.Sprintf("Model: %s, as in the %s.", now, probe.reference()))
		default:
			lines.add(probe.Name, fmt.Sprintf("Model: %s now, %s in the %s.", now, before, probe.reference()))
		}
	}
	var blocks []render.Block
	for _, line := range lines.sentences(len(probes)) {
		blocks = append(blocks, render.Paragraph(line))
	}
	return blocks
}

func (p judged) reference() string {
	if p.input.Against != nil {
		return "base arm"
	}
	return "baseline"
}

// explanation gives a probe's cause with the evidence for it.
func (c Check) explanation(probe judged) []render.Block {
	var blocks []render.Block
	if probe.Verdict == gate.Regression || probe.Verdict == gate.Reroute && (len(c.Result.Probes) > 1 || c.Result.Verdict != gate.Reroute) {
		lead := c.about(probe.Name)
		if probe.Verdict == gate.Reroute {
			lead += "Reroute. "
		}
		blocks = append(blocks, render.Paragraph(lead+probe.Cause))
	}
	if probe.Verdict == gate.Regression {
		if evidence := probe.serverEvidence(); evidence != "" {
			blocks = append(blocks, render.Paragraph(evidence))
		}
	}
	return blocks
}

// about opens a sentence with its probe's name, where there are several.
func (c Check) about(probe string) string {
	if len(c.Result.Probes) == 1 {
		return ""
	}
	return safe.Code(probe) + ": "
}

// mostOpenNotes keeps a large suite's notes from pushing the next step out of sight.
const mostOpenNotes = 8

func (c Check) noteBlocks(probes []judged) []render.Block {
	var notes grouped
	for _, probe := range probes {
		if probe.Verdict == gate.Inconclusive && probe.Cause != c.headlineCause() {
			notes.add(probe.Name, probe.Cause)
		}
		for _, note := range probe.Notes {
			notes.add(probe.Name, note)
		}
	}
	all := append(notes.sentences(len(probes)), c.Notes...)
	switch {
	case len(all) == 0:
		return nil
	case len(all) <= mostOpenNotes:
		return []render.Block{render.List(all)}
	default:
		rest := all[mostOpenNotes:]
		return []render.Block{render.List(all[:mostOpenNotes]), render.Details{Summary: words.Plural(len(rest), "more note"), Blocks: []render.Block{render.List(rest)}}}
	}
}

func (c Check) closingLine() string {
	var facts []string
	if c.Round.Tag != "" {
		facts = append(facts, "Tag "+safe.Code(c.Round.Tag))
	}
	if len(c.Round.Rows) > 0 {
		facts = append(facts, "round "+safe.Code(c.Round.ID), words.Plural(len(c.Round.Rows), "request"))
	}
	rounds := 0
	for _, probe := range c.Result.Probes {
		rounds = max(rounds, probe.BaselineRounds)
	}
	if rounds > 0 {
		facts = append(facts, words.Plural(rounds, "baseline round"))
	}
	if c.Endpoint != "" {
		facts = append(facts, safe.Code(c.Endpoint))
	}
	return strings.Join(append(facts, c.Facts...), " · ")
}
