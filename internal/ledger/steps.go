package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Step is one turn of an agent's model, with the tools that it called.
type Step struct {
	// Start is in milliseconds from the request's dispatch.
	Start float64 `json:"start_ms"`
	// Chunks counts those of the row's chunks that are the step's.
	Chunks int    `json:"chunks"`
	Tools  []Tool `json:"tools,omitempty"`
}

// A Tool is one run of a tool. It never holds an input or a result.
type Tool struct {
	Name string `json:"name"`
	// Millis is unknown for a tool that was not seen to end.
	Millis Optional[float64] `json:"ms,omitzero"`
	// Outcome is ToolOK, ToolFailed, or empty where it cannot be seen.
	Outcome string `json:"outcome,omitempty"`
}

// The outcomes of a Tool.
const (
	ToolOK     = "ok"
	ToolFailed = "failed"
)

// SetSteps gives steps to a row whose figures were derived without them.
func (r *Row) SetSteps(steps []Step) {
	r.Steps, r.GapMean = steps, Optional[float64]{}
	r.Derive()
}

// Resumptions are the places in Chunks of those that end a pause between steps.
func (r *Row) Resumptions() (places []int) {
	place := 0
	for _, step := range r.Steps {
		if place > 0 && place < len(r.Chunks) && step.Chunks > 0 {
			places = append(places, place)
		}
		place += min(step.Chunks, len(r.Chunks))
	}
	return places
}

// pausedUntil adds up the pauses between steps that have ended by a time.
func (r *Row) pausedUntil(ms float64) (paused float64) {
	for _, place := range r.Resumptions() {
		if r.Chunks[place] <= ms {
			paused += r.Chunks[place] - r.Chunks[place-1]
		}
	}
	return stats.Round(paused, 6)
}

// agent sums up the steps of a good row.
func (r *Row) agent() (agent metric.Agent) {
	if len(r.Steps) == 0 {
		return agent
	}
	agent.Steps = new(float64(len(r.Steps)))
	if paused := r.pausedUntil(maxDuration); paused > 0 {
		agent.Paused, agent.PausedBeforeText = &paused, new(r.pausedUntil(r.FirstText.Value))
	}
	return agent
}

// mostTools is how many tools a round keeps. A model can make names up.
const mostTools = 32

// toolsOf sums up the tools of the good rows, by name.
func toolsOf(rows []*Row) map[string]gate.Tool {
	tools, times := map[string]gate.Tool{}, map[string][]float64{}
	for _, run := range toolRuns(rows) {
		tool := tools[run.Name]
		tool.Calls++
		if run.Outcome == ToolFailed {
			tool.Failed++
		}
		tools[run.Name] = tool
		if run.Millis.Known {
			times[run.Name] = append(times[run.Name], run.Millis.Value)
		}
	}
	if len(tools) == 0 {
		return nil
	}
	for name, median := range medians(times) {
		tool := tools[name]
		tool.Millis = median
		tools[name] = tool
	}
	byUse := slices.SortedFunc(maps.Keys(tools), func(a, b string) int { return cmp.Or(tools[b].Calls-tools[a].Calls, cmp.Compare(a, b)) })
	for _, name := range byUse[min(len(byUse), mostTools):] {
		delete(tools, name)
	}
	return tools
}

func toolRuns(rows []*Row) (runs []Tool) {
	for _, row := range rows {
		for i := 0; row.OK && i < len(row.Steps); i++ {
			runs = append(runs, row.Steps[i].Tools...)
		}
	}
	return runs
}

// checkSteps refuses a time that cannot be one, and steps that do not hold the row's chunks.
func (r *Row) checkSteps() error {
	chunks := 0
	for _, step := range r.Steps {
		chunks += min(step.Chunks, len(r.Chunks)+1)
		if !IsDuration(step.Start) {
			return errNotDuration("a time in steps", step.Start)
		}
		for _, tool := range step.Tools {
			if !IsDuration(tool.Millis.Value) {
				return errNotDuration("a tool's time in steps", tool.Millis.Value)
			}
		}
	}
	if len(r.Chunks) > 0 && chunks > len(r.Chunks) {
		return fmt.Errorf("steps have more chunks than the %d of chunks_ms: mend or delete the row", len(r.Chunks))
	}
	return nil
}
