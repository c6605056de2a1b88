// Package view lays out what each command shows, as a render.Document and as JSON.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/setting"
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
	Place    setting.Place
	// AcceptLabel is the label that accepts a slowdown against a base, where there is one.
	AcceptLabel string
	// OnPullRequest marks a check whose reader will take a regression for the doing of a change.
	OnPullRequest bool
}

// mostOpenProbes is how many probes a reader sees before the rest fold away.
const mostOpenProbes = 5

// A judged probe is a result beside what it was made from.
type judged struct {
	gate.ProbeResult
	round ledger.Round
	// edit is nil unless the probe's request was edited.
	edit *check.Edit
}

// Document lays the check out for a tired reader: the verdict, a row for each
// probe, the cause, one picture and one next step. All else is folded away.
func (c Check) Document() render.Document { return c.layout(false) }

// Page is the Document with the pictures that only HTML can show, in place of the one made of text.
func (c Check) Page() render.Document { return c.layout(true) }

func (c Check) layout(page bool) render.Document {
	document := render.Document{Tone: c.tone(), Headline: c.Headline()}
	for _, notice := range c.notices() {
		document.Add(render.Paragraph(notice))
	}
	if len(c.Output) > 0 {
		document.Add(render.Paragraph("The app's output ends with:"), render.Preformatted(strings.Join(c.Output, "\n")))
	}
	if c.deathHeadline() != "" {
		document.Add(c.deathBlocks()...)
		return document
	}
	probes := c.byGravity()
	if table := c.mainTable(probes); len(table.Rows) > 0 {
		document.Add(table)
	}
	document.Add(targetBlocks(probes)...)
	document.Add(c.editBlocks()...)
	for _, cause := range append(c.causes(probes), c.onsets()...) {
		document.Add(render.Paragraph(cause))
	}
	if picture := c.picture(probes); picture != "" && !page {
		document.Add(render.Preformatted(picture))
	}
	open, folded := c.notes(probes)
	if len(open) > 0 {
		document.Add(render.List(open))
	}
	document.Add(c.goodputBlocks()...)
	document.Add(c.capacityBlocks()...)
	document.Add(c.budgetBlocks()...)
	document.Add(c.nextStep()...)
	if page && len(probes) > 0 {
		document.Add(CheckFigures(c.Outcome, c.Place)...)
	}
	document.Add(c.details(probes, folded, page)...)
	if closing := c.closingLine(); closing != "" {
		document.Add(render.Paragraph(closing))
	}
	return document
}

func (c Check) notices() []string {
	var notices []string
	if c.Policy.Advisory && c.Verdict == gate.Regression {
		notices = append(notices, "This does not fail the job, because the suite says `advisory = true`.")
	}
	return slices.Concat(notices, c.attribution(), c.Notices)
}

func (c Check) tone() render.Tone {
	switch verdict := c.Verdict; {
	case verdict == gate.Pass:
		return render.Good
	case verdict == gate.Skipped, verdict == gate.Measured:
		return render.Neutral
	case verdict == gate.Regression, verdict == gate.Reroute && c.Policy.FailOnReroute:
		return render.Bad
	default:
		return render.Warning
	}
}

var verdictsInReadingOrder = []gate.Verdict{gate.Regression, gate.Inconclusive, gate.Reroute, gate.Pass}

// byGravity puts first the probes that need a person, then the passes with something suspect.
func (c Check) byGravity() []judged {
	probes := make([]judged, len(c.Probes))
	for i, result := range c.Probes {
		probes[i] = judged{ProbeResult: result, round: c.RoundOf(result), edit: c.EditOf(result)}
	}
	// The table of edits has all that there is to say of those that were only measured.
	probes = slices.DeleteFunc(probes, func(p judged) bool { return p.Verdict == gate.Measured })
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
	return len(gate.OwnMetricsWith(p.Metrics, gate.Suspect))
}

func (p judged) reference() string {
	if p.Input.Against != nil {
		return "base"
	}
	return "baseline"
}

// about opens a sentence with its probe's name, where there are several.
func (c Check) about(probe string) string {
	if len(c.Probes) == 1 {
		return ""
	}
	return safe.Code(probe) + ": "
}

// budgetHeadline falls back on the gate's own figures, which also count the requests that timed out.
func (c Check) budgetHeadline() string {
	if c.Budget == nil || c.BudgetFails() && c.Budget.Verdict != budget.Missed {
		return "Budget missed: " + lowerFirst(c.limitSentence(*c.BudgetTarget))
	}
	return BudgetHeadline(*c.Budget)
}

// budgetBlocks show the stages only to a reader who has to act on them.
func (c Check) budgetBlocks() []render.Block {
	switch {
	case c.Budget == nil:
		return nil
	case c.BudgetFails():
		return BudgetBlocks(*c.Budget)
	default:
		return []render.Block{render.Paragraph(BudgetHeadline(*c.Budget))}
	}
}

func (c Check) closingLine() string {
	var tags, ids, facts []string
	requests, baselineRounds := 0, 0
	for _, round := range c.Rounds() {
		if round.Tag != "" && !slices.Contains(tags, round.Tag) {
			tags = append(tags, round.Tag)
		}
		requests += len(round.Rows)
		if len(round.Rows) > 0 && !slices.Contains(ids, round.ID) {
			ids = append(ids, round.ID)
		}
	}
	if len(tags) > 0 {
		facts = append(facts, "Tag "+safe.CodeList(tags))
	}
	if requests > 0 {
		facts = append(facts, "round "+safe.CodeList(ids), words.Plural(requests, "request"))
	}
	for _, probe := range c.Probes {
		baselineRounds = max(baselineRounds, probe.BaselineRounds)
	}
	if baselineRounds > 0 {
		facts = append(facts, words.Plural(baselineRounds, "baseline round"))
	}
	if c.Base != "" {
		facts = append(facts, "against "+safe.Code(c.Base))
	}
	if len(c.URLs) > 0 {
		facts = append(facts, safe.CodeList(c.URLs))
	}
	return strings.Join(append(facts, c.Facts...), " · ")
}

func verdictTally(probes []judged) string {
	counts := map[gate.Verdict]int{}
	for _, probe := range probes {
		counts[probe.Verdict]++
	}
	var parts []string
	for _, verdict := range verdictsInReadingOrder {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", words.Count(counts[verdict]), verdict))
		}
	}
	return strings.Join(parts, ", ")
}
