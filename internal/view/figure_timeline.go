package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A medianCall is the request that stands for one side.
type medianCall struct {
	name string
	row  *ledger.Row
}

// callFigures draws the timeline of the calls, and the replay of the last.
func callFigures(calls ...medianCall) []render.Block {
	if calls[len(calls)-1].row == nil {
		return nil
	}
	timeline := chart.Timeline{Format: words.Millis}
	for _, call := range calls {
		if call.row != nil {
			timeline.Calls = append(timeline.Calls, chart.Call{
				Label: call.name, Wait: waitPhases(call.row), Stream: callEnd(call.row) - call.row.TTFT.Value, Chunks: call.row.Chunks,
			})
		}
	}
	markUnsplit(timeline.Calls)
	return []render.Block{
		render.Subheading("The median call"),
		render.Figure{Caption: "From dispatch to the end of the stream", HTML: timeline.HTML()},
		render.Grid{
			{Caption: "Zoom: the wait for the first token", HTML: timeline.ZoomHTML()},
			{Caption: "How it feels: first token (dot) to the end", HTML: timeline.LimitsHTML()},
		},
		render.Subheading("Replay"),
		newReplay(calls[len(calls)-1]),
	}
}

// markUnsplit labels a wait without phases, such as a baseline's, beside one that has them.
// Otherwise its one bar reads as a phase that shrank.
func markUnsplit(calls []chart.Call) {
	isSplit := func(call chart.Call) bool {
		return slices.ContainsFunc(call.Wait, func(part chart.Segment) bool { return part.Name != "" && part.Name != unexplained })
	}
	if !slices.ContainsFunc(calls, isSplit) {
		return
	}
	for i := range calls {
		if !isSplit(calls[i]) {
			calls[i].Label += " (phases unknown)"
		}
	}
}

func callEnd(row *ledger.Row) float64 {
	return max(row.Total.Value, row.LastToken.Value, row.TTFT.Value)
}

// A phase is a part of the wait for the first token.
type phase struct {
	name    string
	ms      float64
	meaning string
}

// unexplained names the part of a wait that nothing accounts for.
const unexplained = "waiting"

// waitPhases divides a call's TTFT into parts that add up to it.
func waitPhases(row *ledger.Row) []chart.Segment {
	ttft := row.TTFT.Value
	phases := []phase{
		{"DNS", row.DNS.Value, "looking up the host"},
		{"TCP", row.Connect.Value, "opening the connection"},
		{"TLS", row.TLS.Value, "the handshake"},
	}
	if totalOfPhases(phases) > ttft {
		phases = nil
	}
	connected := totalOfPhases(phases)
	rest := phase{unexplained, 0, "network, queue and prefill, which the client cannot tell apart"}
	if stages := serverPhases(row.Stages, ttft-connected); totalOfPhases(stages) > 0 {
		phases = append(phases, stages...)
		rest.meaning = "the network, and server time that no stage accounts for"
	} else if firstByte := row.FirstByte.Value; firstByte > connected && firstByte < ttft {
		phases = append(phases, phase{"until the first byte", firstByte - connected, "from sending the request to the start of the response"})
		rest = phase{"first byte to first token", 0, "the response has begun, and holds no content yet"}
	}
	rest.ms = ttft - totalOfPhases(phases)

	var segments []chart.Segment
	for _, p := range append(phases, rest) {
		segments = append(segments, p.segment(ttft))
	}
	return segments
}

func (p phase) segment(wait float64) chart.Segment {
	const leastVisible = 0.01
	segment := chart.Segment{
		Name: p.name, Value: p.ms,
		Detail: fmt.Sprintf("%s: %s, %s of the wait (%s)", p.name, words.Millis(p.ms), words.Percent(p.ms/wait), p.meaning),
	}
	switch {
	case p.ms < leastVisible*wait:
		// The legend names no colour that cannot be seen.
		segment.Name, segment.Ink = "", chart.Muted
	case p.name == unexplained:
		segment.Ink = chart.Muted
	}
	return segment
}

// serverPhases returns the stages that fit in the room before the first token.
// Stages come without their times of day, so when they add up to more, they
// overlap or reach into the stream, and only the well-known ones are trusted.
// Of those the queue goes first: Ollama's is a remainder, which takes in time after the first token.
func serverPhases(stages map[string]float64, room float64) []phase {
	const mostStages = 6
	ranks := map[string]int{ledger.StageLoad: 1, ledger.StageQueue: 2, ledger.StagePrefill: 3}
	names := slices.SortedFunc(maps.Keys(stages), func(a, b string) int {
		return cmp.Or(cmp.Compare(ranks[a], ranks[b]), cmp.Compare(a, b))
	})
	var all, known []phase
	for _, name := range names {
		stage := phase{fmt.Sprintf("%.60s", name), stages[name], "as the server reported it"}
		if name != ledger.StageGeneration {
			all = append(all, stage)
		}
		if ranks[name] > 0 {
			known = append(known, stage)
		}
	}
	measured := slices.DeleteFunc(slices.Clone(known), func(p phase) bool { return p.name == ledger.StageQueue })
	for _, phases := range [][]phase{all, known, measured} {
		if len(phases) <= mostStages && totalOfPhases(phases) <= room {
			return phases
		}
	}
	return nil
}

func totalOfPhases(phases []phase) (ms float64) {
	for _, p := range phases {
		ms += p.ms
	}
	return ms
}
