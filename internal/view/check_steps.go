package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Step is one thing for the reader to do.
type Step struct {
	Text    string `json:"text"`
	Command string `json:"command,omitempty"`
}

// Remedies say how the reader changes the baseline, which differs between a terminal and a workflow.
// A Step's Text completes a sentence: "To accept it, run this:".
type Remedies interface {
	// Record gives the probes, which have none, a baseline.
	Record(probes []string) Step
	// Replace starts the probes' baseline anew from the round that was checked.
	Replace(probes []string) Step
}

// NextSteps says what to do about the verdict, the most pressing first. A pass has none.
func (c Check) NextSteps() []Step {
	steps := c.attributionSteps()
	probes := c.byGravity()
	for _, shared := range causesOf(probes) {
		advice := cmp.Or(c.editAdvice(shared[0]), shared[0].advice())
		steps = appendNew(steps, Step{Text: c.withAcceptance(advice, shared[0])})
	}
	steps = append(steps, c.limitSteps()...)
	for _, probe := range probes {
		if probe.Verdict == gate.Inconclusive {
			steps = appendNew(steps, Step{Text: probe.inconclusiveAdvice()})
		}
	}
	switch {
	case c.Round.Incomplete != "" && c.Round.Rows[0].Load != nil:
		return append(steps, Step{Text: "Name every shard's ledger, or run `tokenlag load` again and let it finish."})
	case c.Round.GeneratorLimited():
		return steps
	case c.Round.Ending == ledger.AtDeadline:
		return append(steps, Step{Text: "A round that its deadline ended cannot be recorded. If the endpoint is well, " +
			"raise `deadline` or lower `runs`, and check again."})
	case c.Round.Incomplete != "":
		return append(steps, Step{Text: "An unfinished round never passes and cannot be recorded. Mend what stopped it, and check again."})
	case c.Round.Paired() && len(c.Edits()) == 0:
		return append(steps, c.pairedSteps()...)
	default:
		return slices.Concat(steps, c.uncomparedSteps(), c.baselineSteps(), compareSteps(probes))
	}
}

func (c Check) pairedSteps() []Step {
	if len(c.ProbesWith(gate.Reroute)) == 0 {
		return nil
	}
	return []Step{{Text: "The base and the head are served by different models. If that is not intended, look at the routing of the head."}}
}

func appendNew(steps []Step, step Step) []Step {
	if step.Text == "" || slices.Contains(steps, step) {
		return steps
	}
	return append(steps, step)
}

func (c Check) baselineSteps() []Step {
	var steps []Step
	probes := c.byGravity()
	addFor := func(rounds []ledger.Round, applies func(judged) bool, remedy func(Remedies, []string) Step, lead string) {
		for _, round := range rounds {
			var names []string
			for _, probe := range probes {
				if applies(probe) && probe.Input.Against == nil && probe.round.ID == round.ID && probe.round.Tag == round.Tag {
					names = append(names, probe.Input.Key)
				}
			}
			if len(names) > 0 {
				step := remedy(c.remediesFor(round), names)
				steps = appendNew(steps, Step{Text: lead + ", " + step.Text, Command: step.Command})
			}
		}
	}
	add := func(applies func(judged) bool, remedy func(Remedies, []string) Step, lead string) {
		addFor(c.Rounds(), applies, remedy, lead)
	}
	because := func(reason gate.Reason) func(judged) bool { return func(p judged) bool { return p.Reason == reason } }
	// Failing requests are not something to make the norm, and the command that accepts a capacity covers its probes.
	swept := c.restartedSweep()
	acceptable := func(p judged) bool {
		return p.Verdict == gate.Regression && p.Reason != gate.ReasonErrors && !slices.Contains(swept, p.Name)
	}
	add(acceptable, Remedies.Replace, "To accept an intended slowdown as the new baseline")
	for _, round := range c.Rounds() {
		addFor([]ledger.Round{round}, because(gate.ReasonNoBaseline), Remedies.Record, c.noBaselineLead(round.Tag))
	}
	add(because(gate.ReasonRequestChanged), Remedies.Replace, "Undo the change to the request. Or, to keep it and start its baseline anew")
	add(func(p judged) bool { return p.Verdict == gate.Reroute && !onlySwapped(p.ProbeResult) }, Remedies.Replace,
		"If nobody meant to change the model, pin its ID or look at the gateway's fallbacks. To accept the new one")
	add(func(p judged) bool { return p.Verdict == gate.Reroute && onlySwapped(p.ProbeResult) }, Remedies.Replace,
		"To accept the model as it is now")
	return steps
}

// remediesFor tells remedies that name a round which of several is meant.
func (c Check) remediesFor(round ledger.Round) Remedies {
	if several, ok := c.Remedies.(interface{ For(ledger.Round) Remedies }); ok && len(c.Parts) > 1 {
		return several.For(round)
	}
	return c.Remedies
}

func (c Check) noBaselineLead(tag string) string {
	if len(c.BaselineTags) == 0 || slices.Contains(c.BaselineTags, tag) {
		return "To record a baseline"
	}
	return fmt.Sprintf("The baseline has rounds only for %s, and timings from one vantage point do not hold at another. "+
		"To record one for the tag %s",
		safe.CodeList(c.BaselineTags), safe.Code(tag))
}

// nextStep shows one step, and folds the others away.
func (c Check) nextStep() []render.Block {
	steps := c.NextSteps()
	if len(steps) == 0 {
		return nil
	}
	steps[0].Text = "Next step: " + steps[0].Text
	blocks, others := steps[0].blocks(), render.Details{Summary: "Further steps", InTerminal: true}
	for _, step := range steps[1:] {
		others.Blocks = append(others.Blocks, step.blocks()...)
		if step.Command != "" && c.Verdict == gate.Regression {
			others.Summary = "If the change is intended"
		}
	}
	if len(others.Blocks) > 0 {
		blocks = append(blocks, others)
	}
	return blocks
}

// stepBlocks show all the steps.
func stepBlocks(steps []Step) []render.Block {
	if len(steps) == 0 {
		return nil
	}
	blocks := []render.Block{render.Heading("Next step")}
	for _, step := range steps {
		blocks = append(blocks, step.blocks()...)
	}
	return blocks
}

func (s Step) blocks() []render.Block {
	if s.Command == "" {
		return []render.Block{render.Paragraph(s.Text)}
	}
	return []render.Block{render.Paragraph(s.Text), render.Preformatted(s.Command)}
}
