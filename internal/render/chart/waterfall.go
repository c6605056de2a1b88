package chart

import (
	"fmt"
	"html/template"
	"math"
	"strings"
	"unicode/utf8"
)

// A Waterfall shows who was at work when: a lane for each, on one scale of milliseconds.
type Waterfall struct {
	// Format writes a duration.
	Format func(float64) string
	// Kinds are those of the spans, in the order of the legend.
	Kinds  []SpanKind
	Groups []LaneGroup
}

// A LaneGroup is the lanes of one request.
type LaneGroup struct {
	Label string
	Lanes []Lane
}

// A Lane is one party's work. Its Note stands beside it.
type Lane struct {
	Label, Note string
	Spans       []Span
}

// A Span is a stretch of a Lane.
type Span struct {
	From, To float64
	Kind     SpanKind
}

// A SpanKind is a kind of work, with its name in the legend, its ink and its character.
type SpanKind struct {
	Name  string
	Ink   Ink
	Glyph rune
}

func (w Waterfall) end() (end float64) {
	for _, group := range w.Groups {
		for _, lane := range group.Lanes {
			for _, span := range lane.Spans {
				end = max(end, span.To)
			}
		}
	}
	return end
}

// HTML draws the chart.
func (w Waterfall) HTML() template.HTML {
	axis := Axis{Format: w.Format}
	x := axis.fit([]float64{w.end()})
	var c canvas
	c.add(`<div class="chart"><div class="bars">`)
	for _, group := range w.Groups {
		c.add(`<div class="bar-label">%v</div>`, group.Label)
		for _, lane := range group.Lanes {
			c.add(`<svg height="%v">`, barHeight)
			for _, span := range lane.Spans {
				left, right := x.percent(span.From), x.percent(span.To)
				c.add(`<rect class="segment %v" x="%v%%" width="%v%%" height="%v">`, span.Kind.Ink, left, right-left, barHeight)
				c.tip(fmt.Sprintf("%s: %s, from %s", span.Kind.Name, w.Format(span.To-span.From), w.Format(span.From)))
				c.add(`</rect>`)
			}
			c.add(`</svg><div class="bar-note">%v</div>`, strings.TrimSuffix(lane.Label+": "+lane.Note, ": "))
		}
	}
	c.barAxis(x)
	c.add(`</div>`)
	var keys []key
	for _, kind := range w.Kinds {
		keys = append(keys, key{"box " + string(kind.Ink), kind.Name})
	}
	c.legend(keys)
	c.add(`</div>`)
	return c.html()
}

// waterfallWidth keeps the text inside a comment on a phone.
const waterfallWidth = 32

// Text draws the chart in a fixed-width font. A span takes at least one column, and a later one covers an earlier.
func (w Waterfall) Text() string {
	groupWidth, laneWidth, end := 0, 0, w.end()
	for _, group := range w.Groups {
		groupWidth = max(groupWidth, utf8.RuneCountInString(group.Label))
		for _, lane := range group.Lanes {
			laneWidth = max(laneWidth, utf8.RuneCountInString(lane.Label))
		}
	}
	var lines, legend []string
	add := func(group, lane, track, note string) {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%-*s  %-*s  %s  %s", groupWidth, group, laneWidth, lane, track, note), " "))
	}
	for _, group := range w.Groups {
		for _, lane := range group.Lanes {
			add(group.Label, lane.Label, lane.track(end), lane.Note)
			group.Label = ""
		}
	}
	add("", "", fmt.Sprintf("0%*s", waterfallWidth-1, w.Format(end)), "")
	for _, kind := range w.Kinds {
		legend = append(legend, string(kind.Glyph)+" "+kind.Name)
	}
	return strings.Join(append(lines, strings.Join(legend, "   ")), "\n")
}

func (l Lane) track(end float64) string {
	track := []rune(strings.Repeat("·", waterfallWidth))
	column := func(ms float64) int { return int(math.Round(ms / end * waterfallWidth)) }
	for _, span := range l.Spans {
		from := min(column(span.From), waterfallWidth-1)
		for i := from; i < max(column(span.To), from+1); i++ {
			track[i] = span.Kind.Glyph
		}
	}
	return string(track)
}
