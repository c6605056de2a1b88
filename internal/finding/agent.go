package finding

import (
	"fmt"
	"math"
	"strings"

	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// MoreSteps is an agent that takes more Steps, at a Cost in milliseconds.
type MoreSteps struct {
	Steps Change
	Cost  float64
}

func (f MoreSteps) clause() string {
	// The later turns of a conversation have a mean.
	tenths := func(steps float64) float64 { return math.Round(10*steps) / 10 }
	return fmt.Sprintf("the agent takes more steps (steps %v → %v, +%s)", tenths(f.Steps.Before), tenths(f.Steps.Now), words.Millis(f.Cost))
}

// A ToolTime is the median time of one run of a tool. Before is 0 for a tool that is New.
type ToolTime struct {
	Name string
	Change
	New bool
}

func (t ToolTime) String() string {
	before, now := words.Count(int(math.Round(t.Before))), words.Count(int(math.Round(t.Now)))
	if t.New {
		return fmt.Sprintf("%s is new and takes %s ms", safe.Code(t.Name), now)
	}
	return fmt.Sprintf("%s %s → %s ms", safe.Code(t.Name), before, now)
}

// SlowerTools are the tools that took the time, the costliest first.
type SlowerTools []ToolTime

func (f SlowerTools) clause() string {
	times := make([]string, len(f))
	for i, tool := range f {
		times[i] = tool.String()
	}
	if len(f) == 1 && !f[0].New {
		return "a tool is slower (" + times[0] + ")"
	}
	return "the tools take longer (" + strings.Join(times, ", ") + ")"
}

// LongerPauses is more time between an agent's steps, which neither their number nor the usual time of a tool explains.
type LongerPauses Change

func (f LongerPauses) clause() string {
	return "the pauses between the agent's steps grew " + Change(f).millis()
}

// FailingTool is a tool that fails more often than the reference's share, Before.
type FailingTool struct {
	Name          string
	Failed, Calls int
	Before        float64
	Reference     Reference
}

func (f FailingTool) String() string {
	return fmt.Sprintf("The tool %s failed in %s of %s, against %s in %s. The agent still answered, so these are no failed requests.",
		safe.Code(f.Name), words.Count(f.Failed), words.Plural(f.Calls, "call"), words.Percent(f.Before), f.Reference)
}
