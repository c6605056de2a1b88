package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// An agent's steps and tools explain a verdict, and give none: what fails is a wait that people feel.

// The reasons that only an agent's steps can show.
const (
	ReasonSteps        Reason = "steps"
	ReasonTool         Reason = "tool"
	ReasonBetweenSteps Reason = "between_steps"
)

// A Tool is how one of an agent's tools did in a round.
type Tool struct {
	// Millis is the median time of a call. It is 0 where none was timed.
	Millis float64 `json:"ms,omitzero"`
	Calls  int     `json:"calls"`
	Failed int     `json:"failed,omitzero"`
}

// withoutPausedGaps drops the gaps of the rounds that show no steps, where the answers now pause between theirs.
// Such a round may have had the same pauses, and counted them among its gaps.
func withoutPausedGaps(reference [][]Sample, current []Sample) [][]Sample {
	if metric.Paused.Typical(answers(current)) < noticeable {
		return reference
	}
	reference = slices.Clone(reference)
	for i, samples := range reference {
		if len(metric.StepCount.Of(samples)) > 0 {
			continue
		}
		reference[i] = slices.Clone(samples)
		for k := range samples {
			reference[i][k].Gap = nil
		}
	}
	return reference
}

// agentCause names the steps or the tools, where they account for a good part of the time that was lost.
func (t trial) agentCause(a *attempt, judged judgement) (reason Reason, cause finding.Slower) {
	rise := func(f metric.Figure) float64 {
		change, _ := a.typical(f)
		return change.Rise()
	}
	steps, known := a.typical(metric.StepCount)
	lost := max(rise(metric.End), rise(metric.TextOrEnd), rise(metric.LongestGap))
	if !known || lost <= 0 {
		return "", nil
	}
	if steps.Rise() >= most && Explains(lost-rise(textStreaming), lost) {
		reason, cause = ReasonSteps, append(cause, finding.MoreSteps{Steps: steps, Cost: lost})
	}
	if tools, cost := t.slowerTools(a); Explains(cost, lost) {
		reason, cause = cmp.Or(reason, ReasonTool), append(cause, tools)
	}
	paused, _ := a.typical(metric.Paused)
	if len(cause) == 0 && !judged.regressed(waitMetrics...) && Explains(paused.Rise(), lost) {
		reason, cause = ReasonBetweenSteps, append(cause, finding.LongerPauses(paused))
	}
	if len(cause) > 0 && judged.regressed(metric.Gap) {
		cause = append(cause, finding.Generation(a.found[metric.Gap].change()))
	}
	return reason, cause
}

// earlierTools sums up the tools of the rounds that an attempt is compared with.
func (t trial) earlierTools(a *attempt) map[string]Tool {
	tools, medians := map[string]Tool{}, map[string][]float64{}
	for _, round := range t.referenceRounds(a == t.second) {
		for name, tool := range round.Tools {
			medians[name] = append(medians[name], tool.Millis)
			tools[name] = Tool{stats.Median(medians[name]), tools[name].Calls + tool.Calls, tools[name].Failed + tool.Failed}
		}
	}
	return tools
}

// mostToolsNamed keeps a backend that slows every tool from filling the headline.
const mostToolsNamed = 3

// slowerTools returns the tools that take markedly longer, and what they add to a request.
func (t trial) slowerTools(a *attempt) (slower finding.SlowerTools, cost float64) {
	before, round := t.earlierTools(a), t.Current.attempt(a == t.second)
	requests := float64(count(metric.EachRequest(round.Samples), metric.Answered))
	costOf := func(tool finding.ToolTime) float64 {
		return tool.Rise() * float64(round.Tools[tool.Name].Calls) / requests
	}
	for _, name := range slices.Sorted(maps.Keys(round.Tools)) {
		earlier, known := before[name]
		tool := finding.ToolTime{Name: name, Change: finding.Change{Before: earlier.Millis, Now: round.Tools[name].Millis}, New: !known}
		if tool.Now >= markedly*tool.Before && costOf(tool) >= noticeable {
			slower, cost = append(slower, tool), cost+costOf(tool)
		}
	}
	slices.SortStableFunc(slower, func(a, b finding.ToolTime) int { return cmp.Compare(costOf(b), costOf(a)) })
	return slower[:min(len(slower), mostToolsNamed)], cost
}

// nameFailingTools notes the tools that fail more than once, and twice as often as they did. Such a round is no model for others.
func (t trial) nameFailingTools(result *ProbeResult, a *attempt) {
	before, now := t.earlierTools(a), t.Current.attempt(a == t.second).Tools
	for _, name := range slices.Sorted(maps.Keys(now)) {
		tool, was := now[name], tally{before[name].Failed, max(before[name].Calls, 1)}.share()
		share := tally{tool.Failed, max(tool.Calls, 1)}.share()
		line := TailRule{doubled, metric.Of(metric.Errors).Floor}.Above(was)
		if tool.Failed > 1 && share >= min(line, 1) && share > was {
			result.note(finding.FailingTool{Name: name, Failed: tool.Failed, Calls: tool.Calls, Before: was, Reference: a.against()})
			result.Recordable = false
		}
	}
}
