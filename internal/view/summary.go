package view

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// maxPageGroups bounds the groups of an HTML page.
const maxPageGroups = 1000

// A Summary is what rows come to, with the load tests among them.
type Summary struct {
	summary.Summary
	Loads []loadtest.Result `json:"load,omitempty"`
}

// SumUp makes the Summary of one round.
func SumUp(round ledger.Round) (Summary, error) {
	figures, err := summary.Collect(round.Rows, summary.Options{MedianCalls: MaxPanels})
	return Summary{Summary: figures}, err
}

// Document lays the summary out for reading as text.
func (s Summary) Document() render.Document {
	document := s.overview(s.Groups)
	var shown, steps []summary.Group
	for _, group := range s.Groups {
		if group.Sweep {
			steps = append(steps, group)
		} else {
			shown = append(shown, group)
		}
	}
	document.Add(s.sections(shown)...)
	if len(steps) > 0 {
		document.Add(render.Details{Summary: "Percentiles at each step of the sweep", Blocks: s.sections(steps)})
	}
	return document
}

func (s Summary) sections(groups []summary.Group) []render.Block {
	var blocks []render.Block
	for _, group := range groups {
		blocks = append(append(blocks, render.Heading(s.groupName(group))), groupBlocks(group)...)
	}
	if slices.ContainsFunc(groups, hasUnsupported) {
		blocks = append(blocks, render.Paragraph(unsupportedNote))
	}
	return blocks
}

// Page lays out the same as an HTML page. The groups that have a median
// call get pictures, and the others are folded away.
func (s Summary) Page() render.Document {
	groups := s.Groups[:min(len(s.Groups), maxPageGroups)]
	document := s.overview(groups)
	if len(groups) < len(s.Groups) {
		shown := fmt.Sprintf("This page shows the first %s of %s conditions.", words.Count(len(groups)), words.Count(len(s.Groups)))
		document.Add(render.Paragraph(shown + " `tokenlag report --format csv` has them all."))
	}
	var pictured render.Panels
	var folded []render.Block
	for _, group := range groups {
		blocks := groupBlocks(group)
		if hasUnsupported(group) {
			blocks = append(blocks, render.Paragraph(unsupportedNote))
		}
		if group.MedianCall == nil {
			folded = append(folded, render.Details{Summary: s.groupName(group), Blocks: blocks})
			continue
		}
		pictured = append(pictured, render.Panel{Name: s.groupName(group), Blocks: slices.Concat(blocks,
			distributions(nil, shapesOfRuns("warm runs", chart.Main, group.Runs)).blocks(),
			callFigures(medianCall{"run " + words.Count(group.MedianCall.Run), group.MedianCall}),
		)})
	}
	if len(pictured) > 0 {
		document.Add(render.Heading("Where the time went"), pictured)
	}
	if len(folded) > 0 {
		document.Add(render.Heading("Percentiles"))
		document.Add(folded...)
	}
	return document
}

func (s Summary) overview(groups []summary.Group) render.Document {
	document := render.Document{Headline: s.headline()}
	for _, result := range s.Loads {
		document.Add(loadSection(result)...)
	}
	document.Add(render.Heading("Medians"), mediansTable(s.By, groups))
	return document
}

func (s Summary) headline() string {
	requests, failed := 0, 0
	fastest, slowest := math.Inf(1), math.Inf(-1)
	for _, group := range s.Groups {
		requests, failed = requests+group.N+group.Failed, failed+group.Failed
		if group.Cold != nil {
			requests, failed = requests+group.Cold.N+group.Cold.Failed, failed+group.Cold.Failed
		}
		if group.TTFT != nil {
			fastest, slowest = min(fastest, group.TTFT.P50), max(slowest, group.TTFT.P50)
		}
	}
	headline := words.Plural(requests, "request")
	if failed > 0 {
		headline += ", " + words.Count(failed) + " failed"
	}
	switch {
	case fastest > slowest:
		return headline + ": no good warm run."
	case len(s.Groups) == 1 || words.Millis(fastest) == words.Millis(slowest):
		return headline + ": the median first token takes " + words.Millis(fastest) + "."
	default:
		return fmt.Sprintf("%s: the median first token takes %s to %s.", headline, words.Millis(fastest), words.Millis(slowest))
	}
}

func (s Summary) groupName(group summary.Group) string {
	name := safe.Code(group.Probe) + " at " + safe.Code(group.Tag)
	if group.Arm != "" {
		name += ", " + string(group.Arm) + " arm"
	}
	for _, by := range s.By {
		name += ", " + strings.ReplaceAll(by, "`", "'") + " " + safe.Code(group.By[by])
	}
	return name
}

func groupBlocks(group summary.Group) []render.Block {
	blocks := []render.Block{render.Paragraph(describeRuns(group))}
	if group.N > 0 {
		blocks = append(blocks, percentilesTable(group.Runs))
	}
	var notes render.List
	if group.HighPathTax {
		notes = append(notes, fmt.Sprintf("The path tax is high: %s of a call passes before its first token, "+
			"so these figures tell little about how fast the model generates. "+
			"To see that, probe from nearer the endpoint, or ask for a longer answer.", words.Percent(group.PathTax.P50)))
	}
	if len(group.Models) > 1 {
		notes = append(notes, "These figures pool "+words.Plural(len(group.Models), "model")+". `tokenlag report --by model` sets them apart.")
	}
	if group.Requests > 1 {
		requests := words.Plural(group.Requests, "different request")
		notes = append(notes, "These figures pool "+requests+". `tokenlag report --by request` sets them apart.")
	}
	if len(notes) > 0 {
		blocks = append(blocks, notes)
	}
	return blocks
}

func describeRuns(group summary.Group) string {
	text := words.Plural(group.N, "good warm run")
	if len(group.Models) > 0 {
		text += " of " + safe.CodeList(group.Models)
	}
	if group.Failed > 0 {
		text += fmt.Sprintf(", and %s failed (%s)", words.Count(group.Failed), failureKinds(group.Failures, safe.Code))
	}
	text += "."
	if cold := group.Cold; cold != nil && cold.Failed > 0 {
		text += fmt.Sprintf(" %s failed (%s).", words.Plural(cold.Failed, "cold run"), failureKinds(cold.Failures, safe.Code))
	}
	return text
}

func failureKinds(failures map[string]int, quote func(string) string) string {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(failures)) {
		kinds = append(kinds, fmt.Sprintf("%s: %d", quote(kind), failures[kind]))
	}
	return strings.Join(kinds, ", ")
}
