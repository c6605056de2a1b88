package view

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
)

// A section is one kind of picture, with one figure for each of some metrics.
type section struct {
	title   string
	metrics []metric.Key
	figures render.Grid
	// note stands under the figures.
	note string
}

func (s *section) add(key metric.Key, figure render.Figure) {
	s.metrics, s.figures = append(s.metrics, key), append(s.figures, figure)
}

func (s section) blocks() []render.Block {
	if len(s.figures) == 0 {
		return nil
	}
	blocks := []render.Block{render.Subheading(s.title), s.figures}
	if s.note != "" {
		blocks = append(blocks, render.Paragraph(s.note))
	}
	return blocks
}

// leadFirst lays out a probe's pictures. Of a regression it shows those of the metric that failed, and folds the rest.
func leadFirst(result gate.ProbeResult, sections []section, more []render.Block) []render.Block {
	failed := cmp.Or(drawnAs[result.Lead], result.Lead)
	var lead render.Grid
	var rest []render.Block
	for _, s := range sections {
		if i := slices.Index(s.metrics, failed); i >= 0 && result.Verdict == gate.Regression {
			figure := s.figures[i]
			if s.note != "" {
				figure.Note, s.note = s.note, ""
			}
			lead, s.figures = append(lead, figure), slices.Delete(s.figures, i, i+1)
		}
		rest = append(rest, s.blocks()...)
	}
	rest = append(rest, more...)
	if result.Verdict != gate.Regression {
		return rest
	}
	var blocks []render.Block
	if len(lead) > 0 {
		blocks = append(blocks, lead)
	}
	if len(rest) > 0 {
		blocks = append(blocks, render.Details{Summary: "More pictures: the other measures, and the median call", Blocks: rest})
	}
	return blocks
}
