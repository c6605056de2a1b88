package budget

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/analysis/budget/trace"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A timeline is one request's trace, with the moment of its first token.
//
// The client's clock never enters it, only the length of the client's wait: the
// server began no earlier than the dispatch, so the first token had arrived by
// the server's own start plus that wait.
type timeline struct {
	plan   *plan
	nodes  []node
	events []moment
	// begin is the earliest time that counts, arrival the latest at which the client
	// can have had its first token, and firstToken the time the model produced it.
	begin, arrival, firstToken int64

	moved, cutByTTFT bool
}

// A moment is a span event on the timeline.
type moment struct {
	name string
	time int64
	node int
}

// A stretch is an interval, with the node that it was measured on.
type stretch struct {
	interval
	node int
}

// maxWait keeps sums of times within an int64.
const maxWait = float64(1 << 60)

func newTimeline(p *plan, t *trace.Trace, ttft float64) *timeline {
	wait := int64(min(math.Round(ttft*float64(time.Millisecond)), maxWait))
	line := &timeline{plan: p, begin: math.MinInt64}
	line.nodes, line.moved = align(t, wait)
	for i, n := range line.nodes {
		for _, event := range n.Events {
			line.events = append(line.events, moment{p.fold(event.Name), event.Time - n.Start + n.start, i})
		}
	}
	slices.SortStableFunc(line.events, func(a, b moment) int { return cmp.Compare(a.time, b.time) })

	start, named := line.earliest(p.requestSpan)
	if named {
		line.begin = start
	} else if start, named = line.earliest(p.ttftSpan); !named {
		start = line.rootStart(wait)
	}
	line.arrival = start + wait
	line.findFirstToken()
	return line
}

func (l *timeline) earliest(names pattern) (start int64, found bool) {
	for _, n := range l.nodes {
		if names.matches(l.plan.fold(n.Name)) && (!found || n.start < start) {
			start, found = n.start, true
		}
	}
	return start, found
}

// rootStart allows for a trace that has only the children of a root that was not exported.
func (l *timeline) rootStart(wait int64) (start int64) {
	for _, n := range l.nodes {
		if n.parent < 0 && n.start >= -wait {
			start = min(start, n.start)
		}
	}
	return start
}

// findFirstToken takes the last such event before the arrival: an earlier one is from another call, such as a query rewrite.
func (l *timeline) findFirstToken() {
	l.firstToken = l.arrival
	found := false
	for _, event := range l.events {
		if !l.plan.firstToken.matches(event.name) {
			continue
		}
		if event.time <= l.arrival {
			l.firstToken, found = event.time, true
			continue
		}
		// No token arrives before it is made, so this event's clock runs ahead of the root's.
		if !found && l.nodes[event.node].Process.Clock != l.nodes[0].Process.Clock {
			l.firstToken, l.arrival, l.moved = event.time, event.time, true
		}
		return
	}
}

// attribute writes each part's time to spent, and returns the time that any stage covers.
func (l *timeline) attribute(spent []float64) float64 {
	stages := l.plan.stages()
	bounded, spans := l.stageStretches()
	inner := l.innerIntervals(bounded, spans)
	var all []interval
	for i, stage := range stages {
		whole := append(intervalsOf(bounded[i]), intervalsOf(spans[i])...)
		own := intervalsOf(bounded[i])
		for _, span := range spans[i] {
			own = append(own, span.without(inner[span.node])...)
		}
		subs := l.attributeSubstages(stage, whole, spent)
		if len(whole) == 0 {
			whole, own = subs, subs
		}
		if len(whole) > 0 {
			spent[i] = covered(own)
		}
		all = append(all, whole...)
	}
	return covered(all)
}

// stageStretches finds each stage between its events or, failing that, in its spans.
func (l *timeline) stageStretches() (bounded, spans [][]stretch) {
	stages := l.plan.stages()
	bounded, spans = make([][]stretch, len(stages)), make([][]stretch, len(stages))
	// No stage is missing from the span around them all, or from one that holds a stage's events.
	accountedFor := map[int]bool{0: len(l.nodes) > 1 && l.nodes[1].parent == 0}
	for i, stage := range stages {
		bounded[i] = l.betweenEvents(stage)
		for _, between := range bounded[i] {
			accountedFor[between.node] = true
		}
	}
	for at, n := range l.nodes {
		if i := l.plan.stageOf(l.plan.fold(n.Name)); i >= 0 && len(bounded[i]) == 0 {
			spans[i] = l.appendCut(spans[i], stretch{n.interval, at}, l.limit(stages[i]))
		} else if n.start < l.arrival && !accountedFor[at] {
			l.plan.noteIfUnclaimed(n.Name)
		}
	}
	return bounded, spans
}

// limit is where a stage's spans are cut. Only delivery goes on after the model's first token.
func (l *timeline) limit(stage part) int64 {
	if stage.kind == suite.KindNetwork || stage.kind == suite.KindBuffering {
		return l.arrival
	}
	return l.firstToken
}

func (l *timeline) appendCut(stretches []stretch, s stretch, limit int64) []stretch {
	if s.start >= limit || s.end < l.begin {
		return stretches
	}
	l.cutByTTFT = l.cutByTTFT || s.end > limit && l.firstToken == l.arrival
	s.start, s.end = max(s.start, l.begin), min(s.end, limit)
	return append(stretches, s)
}

// betweenEvents pairs each from_event with the next to_event.
func (l *timeline) betweenEvents(p part) []stretch {
	var stretches []stretch
	var starts, ends []moment
	for _, event := range l.events {
		if p.from.matches(event.name) {
			starts = append(starts, event)
		} else if p.to.matches(event.name) {
			ends = append(ends, event)
		}
	}
	for _, from := range starts {
		for len(ends) > 0 && ends[0].time < from.time {
			ends = ends[1:]
		}
		if len(ends) > 0 {
			stretches = l.appendCut(stretches, stretch{interval{from.time, ends[0].time}, ends[0].node}, l.arrival)
		}
	}
	return stretches
}

// innerIntervals lists, for each stage's span, the stages nested in it. Nested time counts once, for the inner stage.
func (l *timeline) innerIntervals(bounded, spans [][]stretch) map[int][]interval {
	claimed := slices.Concat(spans...)
	// holder is the nearest span of a stage, at or above each node.
	holder := slices.Repeat([]int{-1}, len(l.nodes))
	for _, span := range claimed {
		holder[span.node] = span.node
	}
	for i, n := range l.nodes {
		if holder[i] < 0 && n.parent >= 0 {
			holder[i] = holder[n.parent]
		}
	}
	inner := map[int][]interval{}
	for _, span := range claimed {
		if parent := l.nodes[span.node].parent; parent >= 0 {
			inner[holder[parent]] = append(inner[holder[parent]], span.interval)
		}
	}
	for _, between := range slices.Concat(bounded...) {
		inner[holder[between.node]] = append(inner[holder[between.node]], between.interval)
	}
	return inner
}

// attributeSubstages writes the sub-stages' times and returns their intervals.
// When the stage has intervals of its own, only what lies within them counts.
func (l *timeline) attributeSubstages(stage part, within []interval, spent []float64) (all []interval) {
	for _, i := range stage.substages {
		sub := l.plan.parts[i]
		found := l.betweenEvents(sub)
		if len(found) == 0 {
			for at, n := range l.nodes {
				if sub.spans.matches(l.plan.fold(n.Name)) {
					found = l.appendCut(found, stretch{n.interval, at}, l.limit(stage))
				}
			}
		}
		if len(found) == 0 {
			continue
		}
		intervals := intervalsOf(found)
		spent[i] = covered(intervals)
		if len(within) > 0 {
			spent[i] = max(spent[i]+covered(within)-covered(slices.Concat(intervals, within)), 0)
		}
		all = append(all, intervals...)
	}
	return all
}

func intervalsOf(stretches []stretch) []interval {
	intervals := make([]interval, len(stretches))
	for i, s := range stretches {
		intervals[i] = s.interval
	}
	return intervals
}
