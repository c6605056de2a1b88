package budget

import (
	"cmp"
	"slices"

	"github.com/tokenlag/tokenlag/internal/analysis/budget/trace"
)

// A node is a span placed on the root's clock, with 0 at the root's start.
type node struct {
	*trace.Span
	interval
	// parent is an earlier place in the list of nodes, or -1.
	parent int
}

// An aligner lays a trace's spans on one clock. It never changes a duration,
// and moves another service's spans only when they cannot be where they claim.
type aligner struct {
	nodes []node
	// offsets holds what is added to each clock's times.
	offsets map[string]int64
	moved   bool
}

// align returns the spans with parents before their children, and whether a clock was moved.
// The wait is the client's TTFT in nanoseconds.
func align(t *trace.Trace, wait int64) (nodes []node, moved bool) {
	tops, children := family(t)
	if len(tops) == 0 {
		return nil, false
	}
	root := tops[0]
	a := aligner{offsets: map[string]int64{root.Process.Clock: -root.Start}}
	next := 0
	for _, top := range tops {
		// A span whose parent was not exported may be the root's sibling, and start before it.
		a.place(top, -1, func(claimed int64) int64 {
			if claimed >= -wait && claimed <= max(wait, root.End-root.Start) {
				return claimed
			}
			return 0
		}, -root.Start)
		for ; next < len(a.nodes); next++ {
			id := a.nodes[next].ID
			a.placeChildren(next, children[id])
			delete(children, id)
		}
	}
	return a.nodes, a.moved
}

// family returns the spans whose parent is absent, with the likeliest root first, and the others by parent.
func family(t *trace.Trace) (tops []*trace.Span, children map[string][]*trace.Span) {
	present := make(map[string]bool, len(t.Spans))
	for _, span := range t.Spans {
		present[span.ID] = span.ID != ""
	}
	children = map[string][]*trace.Span{}
	for i := range t.Spans {
		if span := &t.Spans[i]; present[span.Parent] && span.Parent != span.ID {
			children[span.Parent] = append(children[span.Parent], span)
		} else {
			tops = append(tops, span)
		}
	}
	slices.SortStableFunc(tops, func(a, b *trace.Span) int {
		return cmp.Or(cmp.Compare(count(a.Parent != ""), count(b.Parent != "")), cmp.Compare(b.End-b.Start, a.End-a.Start))
	})
	return tops, children
}

// placeChildren starts with the children whose clock is settled, so that the others can be fitted between them.
func (a *aligner) placeChildren(parent int, children []*trace.Span) {
	unsettled := func(span *trace.Span) int {
		_, settled := a.offsets[span.Process.Clock]
		return count(!settled)
	}
	slices.SortStableFunc(children, func(x, y *trace.Span) int {
		return cmp.Or(cmp.Compare(unsettled(x), unsettled(y)), cmp.Compare(x.Start, y.Start))
	})
	var siblings []interval
	for _, child := range children {
		fit := func(claimed int64) int64 { return fitUnder(a.nodes[parent], child, claimed, siblings) }
		a.place(child, parent, fit, a.offsets[a.nodes[parent].Process.Clock])
		siblings = append(siblings, a.nodes[len(a.nodes)-1].interval)
	}
}

// place adds a span. The first span on a clock settles that clock: fit is given
// where it would start under the assumed offset, and returns where it does.
func (a *aligner) place(span *trace.Span, parent int, fit func(claimed int64) int64, assumed int64) {
	offset, settled := a.offsets[span.Process.Clock]
	if !settled {
		offset = fit(span.Start+assumed) - span.Start
		a.offsets[span.Process.Clock] = offset
		a.moved = a.moved || offset != assumed
	}
	a.nodes = append(a.nodes, node{Span: span, interval: interval{span.Start + offset, span.End + offset}, parent: parent})
}

// fitUnder returns where a child on another clock starts.
func fitUnder(parent node, child *trace.Span, claimed int64, siblings []interval) int64 {
	length := child.End - child.Start
	spare := parent.end - parent.start - length
	switch {
	case child.Detached:
		return max(claimed, parent.start)
	case parent.Calls && spare >= 0 && (claimed < parent.start || claimed > parent.start+spare):
		// A reply comes within its call, and the network takes about as long each way.
		return parent.start + spare/2
	case claimed >= parent.start && claimed <= parent.end:
		return claimed
	}
	for _, gap := range parent.without(siblings) {
		if gap.end-gap.start >= length {
			return gap.start
		}
	}
	return parent.start
}
