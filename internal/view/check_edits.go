package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// editBlocks shows what each edited request costs, before and after.
func (c Check) editBlocks() []render.Block {
	twoAddresses := slices.ContainsFunc(c.Probes, func(p gate.ProbeResult) bool { return p.Input.Against != nil && p.Input.Changes == nil })
	onlyCodeChanged := (c.Base != "" || twoAddresses) &&
		!slices.ContainsFunc(c.Edits(), func(edit check.Edit) bool { return !edit.Is(gate.Unchanged) })
	if len(c.Edits()) == 0 || onlyCodeChanged {
		return nil
	}
	table := render.Table{Header: []string{"Probe", "What changed", "Input tokens", "Output tokens", "First token", "Whole answer"}}
	for _, edit := range c.Edits() {
		row := render.Row{Cells: []string{
			safe.Code(edit.Probe), whatChanged(edit),
			bothSides(edit, func(s *check.Side) string { return tokenCount(s, s.InputTokens) }),
			bothSides(edit, func(s *check.Side) string { return tokenCount(s, s.OutputTokens) }),
			timeOnBothSides(edit, func(s *check.Side) float64 { return s.TTFT }),
			timeOnBothSides(edit, func(s *check.Side) float64 { return s.Total }),
		}}
		if edit.Verdict == gate.Regression {
			row.Tone = render.Bad
		} else if edit.Accepted {
			row.Tone = render.Warning
		}
		table.Rows = append(table.Rows, row)
	}
	blocks := []render.Block{table}
	for _, sentence := range []string{c.longerAnswers(), c.onlyMeasured()} {
		if sentence != "" {
			blocks = append(blocks, render.Paragraph(sentence))
		}
	}
	return blocks
}

var nameOfChange = map[string]string{
	"system": "system prompt", "tools": "tools", "messages": "messages", "endpoint": "endpoint", "url": "address",
	gate.Unchanged: "nothing in the request",
	gate.Added:     "probe added", gate.Removed: "probe removed", check.Unrecorded: "awaits its baseline",
}

func whatChanged(edit check.Edit) string {
	names := make([]string, len(edit.Changes))
	for i, change := range edit.Changes {
		names[i] = cmp.Or(nameOfChange[change], safe.Code(change))
		switch {
		case !edit.Paired():
		case change == "model":
			names[i] = fmt.Sprintf("model %s → %s", safe.Code(edit.Before.Model), safe.Code(edit.After.Model))
		case change == "max_tokens":
			names[i] += fmt.Sprintf(" %s → %s", words.Count(edit.Before.MaxTokens), words.Count(edit.After.MaxTokens))
		}
	}
	return strings.Join(names, ", ")
}

func bothSides(edit check.Edit, show func(*check.Side) string) string {
	return strings.Join(eachSide(edit, show), " → ")
}

// eachSide gives one figure where both sides show the same.
func eachSide(edit check.Edit, show func(*check.Side) string) []string {
	var texts []string
	for _, side := range []*check.Side{edit.Before, edit.After} {
		switch {
		case side == nil:
		case side.Failed == side.Requests:
			texts = append(texts, words.Missing)
		default:
			texts = append(texts, show(side))
		}
	}
	return slices.Compact(texts)
}

func tokenCount(side *check.Side, count float64) string {
	if side.TokensEstimated {
		return "about " + words.Count(int(math.Round(count)))
	}
	return words.Count(int(math.Round(count)))
}

func timeOnBothSides(edit check.Edit, millis func(*check.Side) float64) string {
	texts := eachSide(edit, func(s *check.Side) string { return words.Millis(millis(s)) })
	text := strings.Join(texts, " → ")
	if edit.Paired() && min(millis(edit.Before), millis(edit.After)) > 0 && len(texts) > 1 {
		text += " (" + words.Change(millis(edit.After)/millis(edit.Before)) + ")"
	}
	return text
}

// longerAnswers explains a total time that rose with no effect on the verdict.
func (c Check) longerAnswers() string {
	const noticeable = 1.1
	var names []string
	for _, edit := range c.Edits() {
		if edit.Paired() && !edit.Accepted && edit.Verdict == gate.Pass &&
			edit.After.OutputTokens > noticeable*edit.Before.OutputTokens && edit.After.Total > noticeable*edit.Before.Total {
			names = append(names, edit.Probe)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("The answers of %s end later because they are longer, which does not fail a check. "+
		"To bound that, set a `[[limit]]` on `total`.", safe.CodeList(names))
}

func (c Check) onlyMeasured() string {
	if probes := c.ProbesWith(gate.Measured); len(probes) > 0 {
		return fmt.Sprintf("There is nothing to compare %s with, so the verdict leaves that out.", probeList(probes))
	}
	return ""
}

// editHeadline is the verdict where the edits decide it, and otherwise "".
func (c Check) editHeadline() string {
	var lead string
	probes := c.byGravity()
	switch c.Verdict {
	case gate.Measured:
		return fmt.Sprintf("Nothing was compared: the baseline does not have what %s now asks, so this round is proposed as a fresh one.",
			probeList(c.Probes))
	case gate.Pass:
		lead, probes = "Accepted slowdown", slices.DeleteFunc(probes, func(p judged) bool { return p.edit == nil || !p.edit.Accepted })
	case gate.Regression:
		lead, probes = "Regression", slices.DeleteFunc(probes, func(p judged) bool { return !p.slowedByEdit() })
	}
	if lead == "" || len(probes) == 0 || len(probes) < len(c.ProbesWith(gate.Regression)) {
		return ""
	}
	var names []string
	for _, probe := range probes {
		names = append(names, probe.Name)
	}
	if edit := probes[0].edit; edit.Is(gate.Unchanged) || edit.Is(gate.Added) || edit.Is(gate.Removed) {
		return fmt.Sprintf("%s in %s: %s.", lead, safe.CodeList(names), cmp.Or(probes[0].appChange(), probes[0].rise()))
	}
	whose := "the new request"
	if len(probes) > 1 {
		whose += " of " + safe.Code(names[0])
	}
	return fmt.Sprintf("%s in %s: %s with %s (%s).", lead, safe.CodeList(names), probes[0].rise(), whose, summaryOf(*probes[0].edit))
}

// slowedByEdit reports whether the probe fails for being slower than its old request.
func (p judged) slowedByEdit() bool {
	return p.edit != nil && p.edit.Paired() && !p.edit.Is(gate.Unchanged) && p.Verdict == gate.Regression && p.Reason != gate.ReasonErrors
}

// editAdvice needs no list of suspects, since the two requests differ in nothing else.
func (c Check) editAdvice(probe judged) string {
	if !probe.slowedByEdit() {
		return ""
	}
	mend := "Undo the change, or make it cheaper."
	if probe.Reason == gate.ReasonLonger && probe.edit.After.InputTokens > probe.edit.Before.InputTokens {
		mend = "Shorten what was added. If your app has the server cache it, say so with `cache = \"reuse\"`."
	}
	if c.AcceptLabel == "" {
		return mend + " If it is worth the wait, merge it and record the probe's baseline anew."
	}
	return mend
}

// withAcceptance adds to the advice on a probe that is slower than its base how to let it be.
func (c Check) withAcceptance(advice string, probe judged) string {
	acceptable := probe.Verdict == gate.Regression && probe.Input.Against != nil && probe.Reason != gate.ReasonErrors
	if !acceptable || c.AcceptLabel == "" || c.Policy.Edits.Accepted {
		return advice
	}
	how := fmt.Sprintf("If the change is worth the wait, a maintainer adds the label %s and runs the job again.", safe.Code(c.AcceptLabel))
	return strings.TrimSpace(advice + " " + how)
}

func summaryOf(edit check.Edit) string {
	if tokens := eachSide(edit, func(s *check.Side) string { return tokenCount(s, s.InputTokens) }); len(tokens) > 1 {
		return whatChanged(edit) + "; " + strings.Join(tokens, " → ") + " input tokens"
	}
	return whatChanged(edit)
}

// uncomparedSteps name the way past a change that cannot be compared.
func (c Check) uncomparedSteps() []Step {
	if edits := c.Policy.Edits; edits.Uncompared == nil || edits.Accepted || c.AcceptLabel == "" {
		return nil
	}
	return []Step{{Text: fmt.Sprintf("To accept a change that was not compared, a maintainer adds the label %s and runs the job again.",
		safe.Code(c.AcceptLabel))}}
}

// compareSteps point out that a reset would hide what a changed request costs.
func compareSteps(probes []judged) []Step {
	if !slices.ContainsFunc(probes, func(p judged) bool {
		return p.Reason == gate.ReasonRequestChanged && p.edit == nil && p.Input.Against == nil
	}) {
		return nil
	}
	return []Step{{Text: "A new baseline does not show what the change costs. `tokenlag check --against-ref main` does, " +
		"and so does the Action, unless `[gate]` has `on_change = \"stop\"`."}}
}
