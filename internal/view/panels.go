package view

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// MaxPanels is how many probes get pictures, which keeps a page of several
// hundred probes small.
const MaxPanels = 24

// gravestPanels draws the gravest of count probes, those of one tone in their order.
func gravestPanels(count int, tone func(int) render.Tone, draw func(int) render.Panel) []render.Block {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(tone(b), tone(a)) })
	var shown render.Panels
	for _, i := range order {
		if len(shown) == MaxPanels {
			note := "Pictures are drawn for " + words.Count(MaxPanels) + " of the " + words.Count(count) + " probes, the gravest first."
			return []render.Block{render.Heading("Where the time went"), shown, render.Paragraph(note)}
		}
		if drawn := draw(i); len(drawn.Blocks) > 0 {
			drawn.Tone = tone(i)
			shown = append(shown, drawn)
		}
	}
	if len(shown) == 0 {
		return nil
	}
	return []render.Block{render.Heading("Where the time went"), shown}
}
