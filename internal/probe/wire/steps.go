package wire

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Step is one turn of an agent's model. It lasts until the next one starts.
type Step struct {
	Start time.Duration
	// FirstArrival is the place in Answer.Arrivals of its first content.
	FirstArrival int
}

// A ToolRun is a tool that the server ran while the stream was open.
type ToolRun struct {
	// Step is the place in Answer.Steps of the one that called it.
	Step       int
	Name       string
	Start, End time.Duration
	// Ended is false for a tool whose result never came, as when it is the client's to run.
	Ended, Failed bool

	id string
	// hosted marks a tool that the model's provider runs. No event says that a new step follows it.
	hosted bool
}

// maxSteps and maxToolRuns keep a server from filling the ledger. What comes after them counts as part of the last step.
const (
	maxSteps    = 200
	maxToolRuns = 200
)

// agent is what an Answer needs to know to tell its steps apart.
type agent struct {
	// now is the arrival of the event that is being decoded.
	now time.Duration
	// stepDue is set once a hosted tool has ended, so that what comes next is a new step.
	stepDue bool
}

func (a *Answer) beginStep() {
	a.stepDue = false
	if len(a.Steps) == 0 && len(a.Arrivals) > 0 {
		a.Steps = append(a.Steps, Step{Start: a.Arrivals[0]})
	}
	if len(a.Steps) < maxSteps {
		a.Steps = append(a.Steps, Step{Start: a.now, FirstArrival: len(a.Arrivals)})
	}
}

// beginDueStep is called when the model is heard from.
func (a *Answer) beginDueStep() {
	if a.stepDue {
		a.beginStep()
	}
}

func (a *Answer) beginTool(id, name string, hosted bool) {
	a.beginDueStep()
	if len(a.Steps) == 0 {
		a.Steps = append(a.Steps, Step{Start: a.now})
		if len(a.Arrivals) > 0 {
			a.Steps[0].Start = a.Arrivals[0]
		}
	}
	if len(a.Tools) < maxToolRuns {
		a.Tools = append(a.Tools, ToolRun{
			Step: len(a.Steps) - 1, Name: keep(name, maxNameBytes), Start: a.now, id: keep(id, maxNameBytes), hosted: hosted,
		})
	}
}

// runningTool is nil unless a tool of that ID has yet to end.
func (a *Answer) runningTool(id string) *ToolRun {
	id = keep(id, maxNameBytes)
	if at := slices.IndexFunc(a.Tools, func(run ToolRun) bool { return run.id == id && !run.Ended }); at >= 0 {
		return &a.Tools[at]
	}
	return nil
}

func (a *Answer) endTool(id string, failed bool) {
	if run := a.runningTool(id); run != nil {
		run.End, run.Ended, run.Failed = a.now, true, failed
		a.stepDue = a.stepDue || run.hosted
	}
}

// readToolPart follows a tool through the parts of an AI SDK stream.
func (a *Answer) readToolPart(kind string, part gjson.Result) {
	id := part.Get("toolCallId").Str
	switch kind {
	case "tool-input-available":
		a.beginTool(id, part.Get("toolName").Str, part.Get("providerExecuted").Bool())
	case "tool-input-error":
		a.beginTool(id, part.Get("toolName").Str, false)
		a.endTool(id, true)
	case "tool-output-available":
		if !part.Get("preliminary").Bool() {
			a.endTool(id, false)
		}
	case "tool-output-error", "tool-output-denied":
		a.endTool(id, true)
	}
}

// hostedItems are the output items of the Responses API that stand for a tool which the provider runs.
var hostedItems = []string{"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "mcp_call"}

func (a *Answer) beginHostedItem(item gjson.Result) {
	if kind := item.Get("type").Str; slices.Contains(hostedItems, kind) {
		a.beginTool(item.Get("id").Str, cmp.Or(item.Get("name").Str, strings.TrimSuffix(kind, "_call")), true)
	}
}

func (a *Answer) endHostedItem(item gjson.Result) {
	a.endTool(item.Get("id").Str, item.Get("status").Str == "failed" || isSet(item.Get("error")))
}

// readToolBlock follows a tool that Anthropic runs from the block that calls it to the block of its result.
func (a *Answer) readToolBlock(block gjson.Result) {
	switch kind := block.Get("type").Str; {
	case kind == "tool_use":
		a.noteCalled(block.Get("name").Str)
	case kind == "server_tool_use", kind == "mcp_tool_use":
		a.beginTool(block.Get("id").Str, block.Get("name").Str, true)
	case strings.HasSuffix(kind, "_tool_result"):
		a.endTool(block.Get("tool_use_id").Str, block.Get("is_error").Bool() || isSet(block.Get("content.error_code")))
	}
}
