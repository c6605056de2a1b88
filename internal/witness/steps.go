package witness

import (
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// tellSteps gives a good row the steps that its calls show, where its stream showed fewer.
// A tool's time is then that between two calls, and its outcome cannot be seen.
func tellSteps(row *ledger.Row, calls []upstream.Call) {
	loop := agentLoop(calls)
	if len(loop) <= len(row.Steps) {
		return
	}
	since := func(at time.Time) float64 { return max(millis(at.Sub(row.Time)), 0) }
	steps, taken := make([]ledger.Step, len(loop)), 0
	for i, call := range loop {
		steps[i].Start = since(call.Start)
		end := len(row.Chunks)
		if i+1 < len(loop) {
			next := loop[i+1]
			steps[i].Tools = []ledger.Tool{{Name: call.CalledTool, Millis: ledger.Some(max(millis(next.Start.Sub(call.End)), 0))}}
			end, _ = slices.BinarySearch(row.Chunks, since(next.First))
		}
		steps[i].Chunks, taken = end-taken, end
	}
	row.SetSteps(steps)
}

// agentLoop returns the longest series of answered calls in which each brings the result of the tool that the last one called.
// Other calls, such as a title's or a tool's own, are no steps.
func agentLoop(calls []upstream.Call) (longest []upstream.Call) {
	var loops [][]upstream.Call
	for _, call := range calls {
		if call.Route == ledger.RouteEmbeddings || call.First.IsZero() {
			continue
		}
		at := slices.IndexFunc(loops, func(loop []upstream.Call) bool {
			last := loop[len(loop)-1]
			return last.CalledTool != "" && !last.Open() && call.ToolResults > last.ToolResults && !call.First.Before(last.End)
		})
		if at < 0 {
			at, loops = len(loops), append(loops, nil)
		}
		loops[at] = append(loops[at], call)
		if len(loops[at]) > len(longest) {
			longest = loops[at]
		}
	}
	return longest
}
