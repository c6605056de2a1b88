package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/diff"
	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// A Diff is the comparison of two sides.
type Diff diff.Result

// NewDiff puts each probe's change into words.
func NewDiff(result diff.Result) Diff {
	for i, probe := range result.Probes {
		result.Probes[i].Summary = diffSentence(probe)
	}
	return Diff(result)
}

// Document lays the comparison out.
func (d Diff) Document() render.Document {
	document := d.opening()
	for _, probe := range d.Probes {
		document.Add(diffSummary(probe)...)
		document.Add(diffFigures(probe, diffSketches(probe))...)
	}
	return document
}

// Page has pictures in place of those made of text. Where a probe got worse, it leads with that and folds the tables.
func (d Diff) Page() render.Document {
	tone := func(i int) render.Tone { return toneOfMovement[overall(d.Probes[i])] }
	document := d.opening()
	var worsened, all []render.Block
	for i, probe := range d.Probes {
		if tone(i) == render.Warning {
			document.Tone = render.Warning
			worsened = append(worsened, diffSummary(probe)...)
			if notes := diffModelNotes(probe); len(notes) > 0 {
				worsened = append(worsened, notes)
			}
		}
		all = append(all, diffSummary(probe)...)
		all = append(all, diffFigures(probe, "")...)
	}
	panels := gravestPanels(len(d.Probes), tone, func(i int) render.Panel { return diffPanel(diff.Result(d), d.Probes[i]) })
	if len(worsened) == 0 {
		document.Add(slices.Concat(all, panels)...)
		return document
	}
	document.Add(slices.Concat(worsened, panels)...)
	document.Add(render.Details{Summary: "All figures and notes of each probe", Blocks: all})
	return document
}

func (d Diff) opening() render.Document {
	document := render.Document{Headline: diffHeadline(diff.Result(d))}
	document.Add(render.Paragraph(fmt.Sprintf("A is %s and B is %s. Each change is from A to B, over the good warm runs of all rounds. "+
		"The path tax is the share of a call that passes before its first token.",
		safe.Code(d.A), safe.Code(d.B))))
	if len(d.Notes) > 0 {
		document.Add(render.List(d.Notes))
	}
	document.Add(diffLoadBlocks(d.Load)...)
	return document
}

func diffSummary(probe diff.Probe) []render.Block {
	blocks := []render.Block{render.Heading(safe.Code(probe.Name)), render.Paragraph(probe.Summary)}
	if overall(probe) == worse && !probe.Cause.IsZero() {
		blocks = append(blocks, render.Paragraph(probe.Cause.String()))
	}
	return blocks
}

func diffFigures(probe diff.Probe, sketch string) []render.Block {
	var blocks []render.Block
	if table := diffTable(probe); len(table.Rows) > 0 {
		blocks = append(blocks, table)
	}
	if sketch != "" {
		blocks = append(blocks, render.Preformatted(sketch))
	}
	return append(blocks, diffNotes(probe))
}

var toneOfMovement = map[diff.Movement]render.Tone{
	diff.Faster: render.Good, diff.Slower: render.Warning, worse: render.Warning, rerouted: render.Warning,
}

const (
	// mixed is a probe with one phase faster and the other slower.
	mixed diff.Movement = "mixed"
	// worse is a regression that the medians of the phases do not show, such as failures or a stall.
	worse diff.Movement = "worse"
	// rerouted is another model at the same speed.
	rerouted diff.Movement = "rerouted"
)

// overall never reads milder than the gate's verdict.
func overall(p diff.Probe) diff.Movement {
	phases := bothPhases(p.Change)
	switch {
	case p.Verdict == gate.Regression && phases != diff.Slower:
		return worse
	case p.Verdict == gate.Reroute && phases == diff.Held:
		return rerouted
	default:
		return phases
	}
}

func bothPhases(change diff.Change) diff.Movement {
	switch {
	case change.Generation == diff.Held || change.Generation == diff.Unmeasured || change.Generation == change.Wait:
		return change.Wait
	case change.Wait == diff.Held:
		return change.Generation
	default:
		return mixed
	}
}

func diffHeadline(result diff.Result) string {
	counts := map[diff.Movement]int{}
	for _, probe := range result.Probes {
		counts[overall(probe)]++
	}
	var clauses []string
	for _, outcome := range []struct {
		movement diff.Movement
		words    string
	}{
		{worse, "worse"}, {diff.Slower, "slower"}, {diff.Faster, "faster"}, {mixed, "faster in one phase and slower in the other"},
		{rerouted, "another model"}, {diff.Held, "no clear change"}, {diff.Unmeasured, "nothing to compare"},
	} {
		switch count := counts[outcome.movement]; {
		case count == 0:
		case len(result.Probes) == 1:
			clauses = append(clauses, outcome.words)
		default:
			clauses = append(clauses, outcome.words+" on "+words.Plural(count, "probe"))
		}
	}
	if result.Load != nil {
		clauses = append(clauses, diffLoadClause(result.Load))
	}
	return fmt.Sprintf("%s against %s: %s.", safe.Code(result.B), safe.Code(result.A), strings.Join(clauses, ", "))
}

func diffSentence(p diff.Probe) string {
	if p.Verdict == gate.Regression && p.Where == gate.InApp {
		return p.Cause.String()
	}
	if !p.PromptResized {
		return phaseSentence(p)
	}
	verb := "grew"
	if p.B.InputTokens.Median() < p.A.InputTokens.Median() {
		verb = "shrank"
	}
	whole := func(tokens float64) string { return words.Count(int(tokens)) }
	return fmt.Sprintf("%s The prompt %s (%s tokens).", phaseSentence(p), verb, medianArrow(p.A.InputTokens, p.B.InputTokens, whole))
}

func phaseSentence(p diff.Probe) string {
	if p.Wait == diff.Unmeasured {
		return "There is nothing to compare: a side has no good warm run."
	}
	wait, generation := medianArrow(p.A.TTFT, p.B.TTFT, words.Millis), medianArrow(p.A.Gen, p.B.Gen, words.Millis)
	if p.Source == "" {
		return fmt.Sprintf(map[diff.Movement]string{
			diff.Faster: "The first token came sooner (%s)",
			diff.Slower: "The first token came later (%s)",
			diff.Held:   "The wait for the first token held (%s)",
		}[p.Wait], wait) + map[diff.Movement]string{
			diff.Faster: ", and generation was faster (" + generation + ").", diff.Slower: ", and generation was slower (" + generation + ").",
			diff.Held: ", and generation held (" + generation + ").", diff.Unmeasured: "; generation is unmeasured.",
		}[p.Generation]
	}
	verb, outcome := "collapsed", "win"
	if p.Wait == diff.Slower {
		verb, outcome = "soared", "loss"
	}
	credit := "the " + outcome + " came from the vantage point and not from the model."
	vantage := ", so " + credit
	if p.A.Tag == p.B.Tag && p.Side() == gate.OnPath {
		vantage = ". The " + outcome + " lies on the path to the model, and not in its server."
	} else if p.A.Tag == p.B.Tag {
		vantage = ". Both sides have the tag " + safe.Code(p.A.Tag) + ": if they ran from different places, " + credit +
			" From the same place, it lies in the queue, the prefill or the transport."
	}
	pathTax := medianArrow(p.A.PathTax, p.B.PathTax, words.Percent)
	return fmt.Sprintf("The path tax %s (%s) while generation held (%s)", verb, pathTax, generation) +
		map[diff.Source]string{
			diff.Vantage: vantage,
			diff.App:     ". The " + outcome + " lies in the app, or in the calls that it makes.",
			diff.Prompt:  ". The length of the prompt may explain the " + outcome + ".",
			diff.Server:  ". " + serverEvidence(p) + ", so the " + outcome + " lies in the server.",
			diff.Model:   ". Different models answered, so the " + outcome + " may be the model's as well as the path's.",
		}[p.Source]
}

func serverEvidence(p diff.Probe) string {
	if len(p.SharedStages()) > 0 {
		return "The server's own queue, load and prefill times changed with it"
	}
	return "A request that reaches no model does not explain it"
}

func medianArrow(a, b *summary.Spread, format func(float64) string) string {
	return format(a.Median()) + " → " + format(b.Median())
}

var wordOfDiffStatus = map[gate.Status]string{
	gate.Regressed: "worse", gate.Suspect: "may be worse", gate.Improved: "better", gate.Same: "no clear change",
}

func diffTable(p diff.Probe) render.Table {
	table := render.Table{Header: []string{"warm runs", "A p50", "B p50", "change", "A p95", "B p95", "change", "gate says"}}
	for _, line := range spreadLines {
		a, b := line.of(p.A.Runs), line.of(p.B.Runs)
		if a == nil && b == nil {
			continue
		}
		cells := []string{line.name}
		for _, percentile := range []int{50, 95} {
			cells = append(cells, percentileCell(a, percentile, line.format), percentileCell(b, percentile, line.format),
				changeCell(a.Percentile(percentile), b.Percentile(percentile)))
		}
		status := p.Metrics[line.metric].Status
		tone := map[gate.Status]render.Tone{gate.Regressed: render.Bad, gate.Improved: render.Good}[status]
		table.Rows = append(table.Rows, render.Row{Tone: tone, Cells: append(cells, wordOfDiffStatus[status])})
	}
	return withoutEmptyColumns(table)
}

func diffSketches(p diff.Probe) string {
	var pictures []string
	draw := func(title string, metric metric.Key, a, b *summary.Spread) {
		if changed(p.Metrics[metric].Status) && a != nil && b != nil {
			before := render.SketchSeries{Label: "A", Values: a.Shape}
			after := render.SketchSeries{Label: "B", Values: b.Shape}
			pictures = append(pictures, render.Sketch(title, words.Millis, before, after))
		}
	}
	draw("TTFT", metric.TTFT, p.A.TTFT, p.B.TTFT)
	draw("Chunk gap", metric.Gap, p.A.Gap, p.B.Gap)
	return strings.Join(pictures, "\n\n")
}

func changeCell(a, b float64) string {
	if math.IsNaN(b/a) || a == 0 {
		return words.Missing
	}
	return words.Change(b / a)
}

func diffModelNotes(p diff.Probe) render.List {
	var notes render.List
	if p.ReroutedShare > 0 {
		notes = append(notes, fmt.Sprintf("Different models answered (%s → %s), so the gate calls no slowdown a regression.",
			safe.CodeList(p.BaselineModels), safe.CodeList(p.Models)))
	}
	if p.Swap != nil {
		notes = append(notes, p.SwapFinding.String())
	}
	return notes
}

func diffNotes(p diff.Probe) render.List {
	notes := render.List{"A: " + describeRuns(p.A) + describeCold(p.A), "B: " + describeRuns(p.B) + describeCold(p.B)}
	notes = append(notes, diffModelNotes(p)...)
	if fewest := min(p.A.N, p.B.N); fewest > 0 && fewest < gate.MinRuns {
		notes = append(notes, fmt.Sprintf("With fewer than %d good warm runs on a side, no change is tested against noise.", gate.MinRuns))
	}
	if p.A.TTFT != nil && p.B.TTFT != nil && min(p.A.TTFT.SupportedUpTo, p.B.TTFT.SupportedUpTo) < 95 {
		notes = append(notes, unsupportedNote)
	}
	return append(notes, p.Caveats...)
}

func describeCold(group summary.Group) string {
	if group.Cold == nil || group.Cold.N == 0 {
		return ""
	}
	return " Cold, the first token took " + words.Millis(group.Cold.TTFT.P50) + "."
}

func diffPanel(result diff.Result, p diff.Probe) render.Panel {
	a, b := fmt.Sprintf("A, %.60s", result.A), fmt.Sprintf("B, %.60s", result.B)
	spread := distributions(p.Metrics, shapesOfRuns(a, chart.Muted, p.A.Runs), shapesOfRuns(b, chart.Main, p.B.Runs))
	calls := callFigures(medianCall{a, p.A.MedianCall}, medianCall{b, p.B.MedianCall})
	return render.Panel{Name: safe.Code(p.Name), Blocks: leadFirst(p.ProbeResult, []section{spread}, calls)}
}
