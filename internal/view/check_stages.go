package view

import (
	"fmt"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// mostStages is how many of a probe's stages are shown. A server may report dozens.
const mostStages = 12

// stagesBeside sets each probe's stages beside the earlier ones, the one that grew most first.
func stagesBeside(probes []judged) []render.Block {
	table := render.Table{Header: []string{"Probe", "Stage (median)", "Owner", "Before", "Now"}}
	for _, probe := range probes {
		for _, stage := range probe.Stages[:min(len(probe.Stages), mostStages)] {
			before, owner := words.Missing, words.Missing
			if stage.Compared {
				before = words.Millis(stage.Before)
			}
			if stage.Owner != "" {
				owner = safe.Code(stage.Owner)
			}
			table.AddRow(safe.Code(probe.Name), safe.Code(stage.Name), owner, before, words.Millis(stage.Now))
		}
	}
	if len(table.Rows) == 0 {
		return nil
	}
	return []render.Block{table}
}

// stageAdvice is the suite's own, where a stage took the time.
func (p judged) stageAdvice() string {
	grown, found := p.Evidence.Finding.(finding.StageGrew)
	switch {
	case !found:
		return ""
	case grown.Action != "":
		return safe.Line(grown.Action)
	default:
		return fmt.Sprintf("Look at what changed in %s. The ledger has each request's trace ID.", safe.Code(grown.Name))
	}
}

// ownerOf is a sentence for a limit on a stage that has an owner.
func (c Check) ownerOf(held gate.LimitResult) string {
	name, isStage := held.Metric.Stage()
	if owner := c.Policy.NamedStage(name).Owner; isStage && owner != "" {
		return " The stage is owned by " + safe.Code(owner) + "."
	}
	return ""
}

func lacksItsStage(held gate.LimitResult) bool {
	_, isStage := held.Metric.Stage()
	return isStage && held.Status == gate.LimitUnmeasured
}

const reportTheStage = "Have the server report that stage for every request: in a `Server-Timing` header, " +
	"or as a span of that name that starts before the first token. If only some probes have it, name them in that `[[limit]]`."
