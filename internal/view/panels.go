package view

import (
	"cmp"
	"slices"
)

// MaxPanels is how many probes get pictures, which keeps a page of several
// hundred probes small.
const MaxPanels = 24

// panels are alternatives that only the HTML writer shows: one at a time behind
// a switch, or all in a row when scripts are off.
type panels []panel

type panel struct {
	Name   string
	Tone   Tone
	Blocks []Block
}

// A grid is figures that stand side by side where there is room. Only the HTML writer shows it.
type grid []Figure

// A subheading starts a part of a panel.
type subheading string

func (panels) block()     {}
func (grid) block()       {}
func (subheading) block() {}

// gravestPanels draws the gravest of count probes, those of one tone in their order.
func gravestPanels(count int, tone func(int) Tone, draw func(int) panel) []Block {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(tone(b), tone(a)) })
	var shown panels
	for _, i := range order {
		if len(shown) == MaxPanels {
			return []Block{Heading("Where the time went"), shown, Paragraph("Pictures are drawn for " + Count(MaxPanels) + " of the " + Count(count) + " probes, the gravest first.")}
		}
		if drawn := draw(i); len(drawn.Blocks) > 0 {
			drawn.Tone = tone(i)
			shown = append(shown, drawn)
		}
	}
	if len(shown) == 0 {
		return nil
	}
	return []Block{Heading("Where the time went"), shown}
}
