package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/stats"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

var limitStatuses = map[gate.LimitStatus]struct {
	tone  render.Tone
	words string
}{
	gate.LimitWithin:     {render.Neutral, "limit met"},
	gate.LimitInDoubt:    {render.Warning, "over the limit, could be noise"},
	gate.LimitMissed:     {render.Bad, "limit missed"},
	gate.LimitUnmeasured: {render.Warning, "limit unmeasured"},
}

const underTheLimit = "under the limit, could be noise"

func (c Check) limitRows() []render.Row {
	rows := make([]render.Row, len(c.Limits))
	for i, held := range c.Limits {
		if held.Metric == metric.Capacity {
			rows[i] = c.capacityRow(held)
			continue
		}
		look, status := metric.Of(held.Metric), limitStatuses[held.Status]
		if held.Min > 0 && held.Status == gate.LimitInDoubt {
			status.words = underTheLimit
		}
		figure, over := words.Missing, words.Missing
		if held.Figure != nil {
			figure, over = look.Format(*held.Figure), fmt.Sprintf("%s of %s %s", words.Count(held.Over), words.Count(held.N), overWord(held))
		}
		rows[i] = render.Row{Tone: status.tone,
			Cells: []string{c.scope(held.Probes), limitName(held), limitBound(held), figure, over, status.words}}
	}
	return rows
}

func overWord(held gate.LimitResult) string {
	switch {
	case held.Metric == metric.Errors:
		return "failed"
	case held.Metric == metric.Goodput:
		return "not good"
	case held.Min > 0:
		return "under"
	default:
		return "over"
	}
}

func (c Check) scope(probes []string) string {
	if len(probes) == 0 || len(probes) > 1 && len(probes) == len(c.Probes) {
		return "all probes"
	}
	return safe.CodeList(probes)
}

func limitBound(held gate.LimitResult) string {
	if held.Min > 0 {
		return "at least " + metric.Of(held.Metric).Format(held.Min)
	}
	return "at most " + metric.Of(held.Metric).Format(held.Max)
}

func limitName(held gate.LimitResult) string {
	if held.Percentile == 0 {
		return metric.Of(held.Metric).Label
	}
	return metric.Of(held.Metric).Label + ", " + percentileName(held.Percentile)
}

// limitSentence says how a round stands against a limit.
func (c Check) limitSentence(held gate.LimitResult) string {
	look, scope := metric.Of(held.Metric), c.scope(held.Probes)
	switch {
	case held.Metric == metric.Capacity:
		return capacitySentence(held)
	case held.Status == gate.LimitUnmeasured && held.N > 0 && held.Untimed > held.Failed:
		return fmt.Sprintf("The limit on %s could not be checked in %s, since %s of %s have no time for it, and may be the slow ones.",
			look.Subject, scope, words.Count(held.Untimed), words.Plural(held.N+held.Untimed, "request"))
	case held.Status == gate.LimitUnmeasured && held.Failed > held.Untimed:
		return fmt.Sprintf("The limit on %s could not be checked in %s, since most requests failed.", look.Subject, scope)
	case held.Status == gate.LimitUnmeasured && held.Metric == metric.Goodput:
		return fmt.Sprintf("The limit on goodput could not be checked in %s, since its file does not say when the requests left.", scope)
	case held.Status == gate.LimitUnmeasured:
		return fmt.Sprintf("The limit on %s could not be checked in %s, since no request has that figure.", look.Subject, scope)
	case held.Metric == metric.Goodput:
		return goodputSentence(held, scope)
	case held.LoadTarget:
		return targetSentence(held, scope)
	case held.Metric == metric.Errors:
		return fmt.Sprintf("%s of %s failed in %s, and the limit allows %s.",
			words.Count(held.Over), words.Plural(held.N, "request"), scope, look.Format(held.Max))
	default:
		return fmt.Sprintf("In %s, %s was %s %s on %s of %s, and the limit allows %g%%.",
			scope, look.Subject, overWord(held), look.Format(max(held.Max, held.Min)),
			words.Count(held.Over), words.Plural(held.N, "request"), stats.Round(100-held.Percentile, 6)) + c.ownerOf(held)
	}
}

func (c Check) limitSteps() []Step {
	if steps := c.capacitySteps(); len(steps) > 0 {
		return steps
	}
	switch {
	case slices.ContainsFunc(c.LimitsWith(gate.LimitMissed), func(held gate.LimitResult) bool { return held.LoadTarget }):
		return []Step{{Text: "Give the server room for this load, or change the load or its target in `[load]`. " +
			"A new baseline does not move a target."}}
	case len(c.LimitsWith(gate.LimitMissed)) > 0:
		return []Step{{Text: "Bring the figure back under the limit, or change that `[[limit]]` in the suite. " +
			"A new baseline does not move a limit."}}
	case slices.ContainsFunc(c.LimitsWith(gate.LimitUnmeasured), func(held gate.LimitResult) bool { return held.Failed > held.Untimed }):
		return []Step{{Text: mendFailures}}
	case slices.ContainsFunc(c.Limits, lacksItsStage):
		return []Step{{Text: reportTheStage}}
	case slices.ContainsFunc(c.LimitsWith(gate.LimitUnmeasured), isOnTokens):
		return []Step{{Text: "The model reported no count of tokens. Have the request or the app ask for it, " +
			"as OpenAI's streams need `stream_options.include_usage`."}}
	case slices.ContainsFunc(c.LimitsWith(gate.LimitUnmeasured), func(held gate.LimitResult) bool { return held.Figure == nil }):
		return []Step{{Text: "Set `probes` in that `[[limit]]` to probes whose answers have the figure, or remove the limit."}}
	}
	return nil
}

func isOnTokens(held gate.LimitResult) bool {
	return slices.Contains([]metric.Key{metric.InputTokenCount, metric.OutputTokenCount, metric.CachedShare}, held.Metric)
}
