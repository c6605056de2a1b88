package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

var (
	ownSpan     = chart.SpanKind{Name: "own time", Ink: chart.Alert, Glyph: '█'}
	awaitedSpan = chart.SpanKind{Name: "waiting for the model", Ink: chart.Main, Glyph: '▓'}
	laterSpan   = chart.SpanKind{Name: "beside or after the first text", Ink: chart.Muted, Glyph: '░'}
)

// mostLanes is how many of a request's calls are drawn each in its own lane. The rest share the last.
const mostLanes = 6

// waterfallOf draws the median request of each side whose calls were seen. It has no groups where the head's were not.
func waterfallOf(rows []ledger.Row) chart.Waterfall {
	waterfall := chart.Waterfall{Format: words.Millis, Kinds: []chart.SpanKind{ownSpan, awaitedSpan, laterSpan}}
	before, now := medianWitnessed(rows, true), medianWitnessed(rows, false)
	if before != nil && now != nil {
		waterfall.Groups = append(waterfall.Groups, chart.LaneGroup{Label: "before", Lanes: lanesOf(before)})
	}
	if now != nil {
		waterfall.Groups = append(waterfall.Groups, chart.LaneGroup{Label: "now", Lanes: lanesOf(now)})
	}
	return waterfall
}

func waterfallFigures(rows []ledger.Row) []render.Block {
	waterfall := waterfallOf(rows)
	if len(waterfall.Groups) == 0 {
		return nil
	}
	return []render.Block{render.Figure{Caption: "The app and its model calls, in the median request", HTML: waterfall.HTML()}}
}

// medianWitnessed goes by the app's own time, since a real model's noise would pick any request.
func medianWitnessed(rows []ledger.Row, ofBase bool) *ledger.Row {
	var seen []*ledger.Row
	for i := range rows {
		if row := &rows[i]; row.OK && !row.Cold && row.Own.Known && len(row.Calls) > 0 && (row.Arm == ledger.ArmBase) == ofBase {
			seen = append(seen, row)
		}
	}
	if len(seen) == 0 {
		return nil
	}
	slices.SortStableFunc(seen, func(a, b *ledger.Row) int { return cmp.Compare(a.Own.Value, b.Own.Value) })
	return seen[(len(seen)-1)/2]
}

func lanesOf(row *ledger.Row) []chart.Lane {
	shown := row.FirstShown()
	lanes := []chart.Lane{{Label: "app", Note: words.Millis(row.Own.Value), Spans: spanOf(shown, callEnd(row), laterSpan)}}
	var waited [mostLanes + 1]float64
	free := 0.0
	for i, call := range row.Calls {
		if i < mostLanes {
			lanes = append(lanes, chart.Lane{Label: fmt.Sprint("call ", i+1)})
		} else {
			lanes[mostLanes].Label = fmt.Sprintf("calls %d-%d", mostLanes, i+1)
		}
		last, waitEnd := len(lanes)-1, call.Start+call.Waited
		lane := &lanes[last]
		lane.Spans = append(lane.Spans, spanOf(waitEnd, cmp.Or(call.End, callEnd(row)), laterSpan)...)
		if call.Waited == 0 {
			continue
		}
		waited[last] += call.Waited
		lane.Spans, lane.Note = append(lane.Spans, spanOf(call.Start, waitEnd, awaitedSpan)...), words.Millis(waited[last])
		lanes[0].Spans = append(lanes[0].Spans, spanOf(free, call.Start, ownSpan)...)
		free = waitEnd
	}
	lanes[0].Spans = append(lanes[0].Spans, spanOf(free, shown, ownSpan)...)
	return lanes
}

// spanOf has no span for a stretch of no length.
func spanOf(from, to float64, kind chart.SpanKind) []chart.Span {
	if to <= from {
		return nil
	}
	return []chart.Span{{From: from, To: to, Kind: kind}}
}
