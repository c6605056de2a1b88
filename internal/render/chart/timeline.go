package chart

import (
	"html/template"
	"slices"
)

// A Timeline shows calls on one scale of milliseconds: the phases of the wait
// for the first token, then a tick for each chunk.
type Timeline struct {
	// Format writes a duration.
	Format func(float64) string
	Calls  []Call
}

// A Call is one request on a Timeline.
type Call struct {
	Label string
	// Wait holds the phases before the first token.
	Wait []Segment
	// Stream is the time from the first token to the end.
	Stream float64
	// Chunks are arrival times, counted from the start of the call.
	Chunks []float64
}

func (c Call) firstToken() float64 { return Bar{Segments: c.Wait}.sum() }

const trackHeight = 24.0

// limits are the classic limits of response time, each with its meaning on two lines.
var limits = []struct {
	Tick
	meaning [2]string
}{
	{Tick{100, "0.1 s"}, [2]string{"instant", ""}},
	{Tick{1000, "1 s"}, [2]string{"train of", "thought kept"}},
	{Tick{10_000, "10 s"}, [2]string{"attention", "lost"}},
}

// HTML draws the calls from dispatch to their end.
func (t Timeline) HTML() template.HTML { return t.draw(true) }

// ZoomHTML draws only the wait for the first token.
func (t Timeline) ZoomHTML() template.HTML { return t.draw(false) }

func (t Timeline) draw(whole bool) template.HTML {
	axis := Axis{Format: t.Format}
	ends := make([]float64, len(t.Calls))
	for i, call := range t.Calls {
		ends[i] = call.firstToken()
		if whole {
			ends[i] += call.Stream
		}
	}
	x := axis.fit(ends)

	var c canvas
	var phaseKeys, streamKeys, limitKeys []key
	inks := palette{}
	c.add(`<div class="chart"><div class="bars">`)
	for i, call := range t.Calls {
		c.add(`<div class="bar-label">%v</div><svg height="%v">`, call.Label, trackHeight)
		phaseKeys = append(phaseKeys, c.stack(call.Wait, axis, x, inks, trackHeight)...)
		if whole {
			streamKeys = append(streamKeys, c.stream(call, axis, x)...)
			limitKeys = c.limitsWithin(x)
		}
		c.add(`</svg><div class="bar-note">%v</div>`, axis.format(ends[i]))
	}
	c.barAxis(x)
	c.add(`</div>`)
	c.legend(slices.Concat(phaseKeys, streamKeys, limitKeys))
	c.add(`</div>`)
	return c.html()
}

func (c *canvas) stream(call Call, axis Axis, x scale) []key {
	if call.Stream <= 0 {
		return nil
	}
	left, right := x.percent(call.firstToken()), x.percent(call.firstToken()+call.Stream)
	c.add(`<rect class="segment stream" x="%v%%" width="%v%%" height="%v">`, left, right-left, trackHeight)
	c.tip("streaming: " + axis.format(call.Stream))
	c.add(`</rect>`)
	keys := []key{{"box stream", "streaming"}}
	if len(call.Chunks) == 0 {
		return keys
	}
	places := make([]float64, len(call.Chunks))
	for i, arrival := range call.Chunks {
		places[i] = x.percent(arrival)
	}
	c.ticks("chunks", places, 5, trackHeight-10)
	return append(keys, key{"chunk", "one chunk"})
}

func (c *canvas) limitsWithin(x scale) []key {
	label := ""
	for _, limit := range limits {
		if limit.Value <= x.high {
			c.vertical("mark", x.percent(limit.Value), -5, trackHeight+5)
			label += ", " + limit.Label
		}
	}
	if label == "" {
		return nil
	}
	return []key{{"mark", label[len(", "):]}}
}

// LimitsHTML sets each call's first token and end against the limits of response
// time, on a logarithmic scale that always shows all three.
func (t Timeline) LimitsHTML() template.HTML {
	const rowHeight = 20.0
	axis := Axis{Format: t.Format}
	x := scale{low: 10, high: 100_000, log: true}
	bottom := rowHeight*float64(len(t.Calls)) + 6

	var c canvas
	c.add(`<div class="chart"><div class="plot"><svg height="%v">`, bottom+48)
	c.horizontal("axis", bottom)
	for _, limit := range limits {
		at := x.percent(limit.Value)
		c.vertical("mark", at, 0, bottom+4)
		for i, line := range []string{limit.Label, limit.meaning[0], limit.meaning[1]} {
			c.add(`<text x="%v%%" y="%v" text-anchor="middle">%v</text>`, at, bottom+17+14*float64(i), line)
		}
	}
	var keys []key
	for i, call := range t.Calls {
		ink, y := Main, rowHeight*(float64(i)+0.5)
		if i < len(t.Calls)-1 {
			ink = Muted
		}
		first, end := call.firstToken(), call.firstToken()+call.Stream
		c.add(`<g class="%v">`, ink)
		c.tip(call.Label + ": first token at " + axis.format(first) + ", end at " + axis.format(end))
		c.add(`<line class="reach" x1="%v%%" x2="%v%%" y1="%v" y2="%v"/><circle cx="%v%%" cy="%v" r="5"/></g>`,
			x.percent(first), x.percent(end), y, y, x.percent(first), y)
		keys = append(keys, key{"dot " + string(ink), call.Label})
	}
	c.add(`</svg></div>`)
	c.legend(keys)
	c.add(`</div>`)
	return c.html()
}
