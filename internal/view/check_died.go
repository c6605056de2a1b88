package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/render"
)

// deathHeadline is the verdict where a side's death decides it, and otherwise "".
func (c Check) deathHeadline() string {
	how := ""
	if death := c.Events.Death; death != nil {
		how = " (" + death.How + ")"
	}
	died := func(base bool) bool {
		cause := finding.Of(finding.Died{Base: base})
		return slices.ContainsFunc(c.ProbesWith(c.Verdict), func(p gate.ProbeResult) bool { return p.Cause.Equal(cause) })
	}
	switch {
	case died(false):
		return fmt.Sprintf("Regression: the app died under the probes%s.", how)
	case died(true):
		return fmt.Sprintf("Inconclusive: the base died under the probes%s, so there is nothing to compare the head with.", how)
	}
	return ""
}

// deathBlocks take the place of all figures, which describe only the time before.
func (c Check) deathBlocks() (blocks []render.Block) {
	if notes := c.roundNotes(); len(notes) > 0 {
		blocks = append(blocks, render.List(notes))
	}
	return append(blocks,
		render.Paragraph("Next step: Run `start` of `[serve]` by hand, and send the app a request. "+
			"Its output is not shown here, since it may hold prompts and answers."),
		render.Paragraph(c.closingLine()))
}
