package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/internal/analysis/budget"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// Budget is the result of the budget command.
type Budget budget.Result

// Document lays the budget out.
func (b Budget) Document() render.Document {
	result := budget.Result(b)
	document := render.Document{Tone: render.Good, Headline: BudgetHeadline(result)}
	if result.Fails() {
		document.Tone = render.Bad
	}
	document.Add(budgetSummary(result)...)
	document.Add(budgetDiagnosis(result)...)
	document.Add(budgetEngine(result)...)
	return document
}

// BudgetBlocks is the budget's section of a check.
func BudgetBlocks(result budget.Result) []render.Block {
	blocks := append([]render.Block{render.Heading("Budget"), render.Paragraph(BudgetHeadline(result))}, budgetSummary(result)...)
	if result.Verdict == budget.Missed {
		blocks = append(blocks, render.Details{Summary: "Budget diagnosis", Blocks: budgetDiagnosis(result)})
	}
	return blocks
}

// BudgetHeadline is the result in a sentence or two.
func BudgetHeadline(result budget.Result) string {
	figure := fmt.Sprintf("TTFT %s is %s against a target of %s.",
		percentileName(result.Percentile), budgetMillis(result.TTFT.At), words.Millis(result.Target))
	switch {
	case result.N == 0:
		return "Budget missed: every request timed out before its first token."
	case result.Fails():
		return "Budget missed: " + figure + largestOverrun(result.Attribution)
	case result.Verdict == budget.Missed:
		return "Budget in doubt: " + figure + " With so few requests, that can happen by chance."
	default:
		return "Budget met: " + figure
	}
}

func largestOverrun(attribution budget.Attribution) string {
	if len(attribution.Overruns) == 0 {
		return ""
	}
	if largest := attribution.Overruns[0]; largest.Name != suite.ResidualName {
		return " The largest overrun is in " + stageAndOwner(largest) + "."
	}
	return " The largest overrun is the residual, the wait that no stage accounts for."
}

func stageAndOwner(overrun budget.Overrun) string {
	if overrun.Owner == "" {
		return safe.Code(overrun.Name)
	}
	return safe.Code(overrun.Name) + ", owned by " + safe.Code(overrun.Owner)
}

func budgetSummary(result budget.Result) []render.Block {
	table := stageTable(result.Attribution, result.Percentile)
	status, tone := budget.Within, render.Neutral
	if result.Verdict == budget.Missed {
		status, tone = budget.Over, render.Bad
	}
	table.Rows = append(table.Rows, render.Row{Tone: tone, Cells: []string{
		"client TTFT", "", words.Millis(result.Target), budgetMillis(result.TTFT.P50), budgetMillis(result.TTFT.At),
		outOf(result.OverTarget, result.TTFT.N), "", string(status),
	}})
	blocks := []render.Block{table}
	blocks = append(blocks, whoActs(result.Attribution, result.Percentile, result.Verdict == budget.Missed)...)
	blocks = append(blocks, budgetFigures(result)...)
	if notes := budgetNotes(result); len(notes) > 0 {
		blocks = append(blocks, render.Paragraph("Notes:"), notes)
	}
	return blocks
}

func stageTable(attribution budget.Attribution, percentile float64) render.Table {
	header := []string{"stage", "owner", "allowance", "p50", percentileName(percentile), "requests over", "summed excess", "status"}
	table := render.Table{Header: header}
	add := func(name, owner string, allowance float64, spent budget.Spread, over int, excess float64, status budget.Status) {
		row := render.Row{Cells: []string{
			name, owner, words.Millis(allowance), budgetMillis(spent.P50), budgetMillis(spent.At), words.Missing, words.Missing, string(status),
		}}
		if status != budget.Unmeasured {
			row.Cells[5], row.Cells[6] = outOf(over, spent.N), words.Millis(excess)
		}
		if status == budget.Over {
			row.Tone = render.Warning
		}
		table.Rows = append(table.Rows, row)
	}
	for _, stage := range attribution.Stages {
		add(safe.Code(stage.Name), codeOrBlank(stage.Owner), stage.Allowance, stage.Time, stage.OverAllowance, stage.Excess, stage.Status)
		if stage.Status == budget.Over || stage.Name == attribution.LargestOverrun {
			table.Rows = append(table.Rows, substageRows(stage)...)
		}
	}
	if len(attribution.Stages) > 0 {
		var excess float64
		if at := slices.IndexFunc(attribution.Overruns, isResidual); at >= 0 {
			excess = attribution.Overruns[at].Excess
		}
		add("residual (contingency)", "", attribution.Contingency, attribution.Residual,
			attribution.ContingencySpent, excess, attribution.ResidualStatus)
	}
	return table
}

func isResidual(overrun budget.Overrun) bool { return overrun.Name == suite.ResidualName }

func substageRows(stage budget.Stage) (rows []render.Row) {
	if !slices.ContainsFunc(stage.Substages, func(sub budget.Substage) bool { return sub.Time.N > 0 }) {
		return nil
	}
	for _, sub := range stage.Substages {
		cells := []string{"↳ " + safe.Code(sub.Name), "", "", budgetMillis(sub.Time.P50), budgetMillis(sub.Time.At), "", "", ""}
		rows = append(rows, render.Row{Cells: cells})
	}
	return rows
}

// whoActs names what is over at the percentile and, on a miss, the largest
// overrun even if it is not: stages that are each rarely slow can miss together.
func whoActs(attribution budget.Attribution, percentile float64, missed bool) []render.Block {
	var actions render.List
	for i, overrun := range attribution.Overruns {
		switch {
		case overrun.Status != budget.Over && (i > 0 || !missed):
		case isResidual(overrun):
			actions = append(actions, residualAdvice(attribution))
		default:
			actions = append(actions, strings.TrimSpace(fmt.Sprintf("%s: over its allowance on %s. %s",
				stageAndOwner(overrun), words.Plural(overrun.Requests, "request"), overrun.Action)))
		}
	}
	if attribution.ResidualStatus == budget.Over && !slices.ContainsFunc(attribution.Overruns, isResidual) {
		actions = append(actions, residualAdvice(attribution))
	}
	if len(actions) == 0 {
		return nil
	}
	lead := "Who has to act, the largest overrun first:"
	if !missed {
		lead = "The target holds, but these are over their share at " + percentileName(percentile) + ":"
	}
	return []render.Block{render.Paragraph(lead), actions}
}

func residualAdvice(attribution budget.Attribution) string {
	advice := fmt.Sprintf("The residual, the wait that no stage accounts for, was above the contingency on %s requests. "+
		"Look for a step that is not traced, a buffer or a wrong clock before you suspect the GPU.",
		outOf(attribution.ContingencySpent, attribution.Residual.N))
	if names := unmeasuredStages(attribution); len(names) > 0 {
		advice += " It includes the time of " + safe.CodeList(names) + ", for which there is no data."
	}
	return advice
}

func unmeasuredStages(attribution budget.Attribution) (names []string) {
	for _, stage := range attribution.Stages {
		if stage.Status == budget.Unmeasured {
			names = append(names, stage.Name)
		}
	}
	return names
}

func budgetNotes(result budget.Result) render.List {
	var notes render.List
	n := result.TTFT.N
	switch chance := result.Chance; {
	case chance != nil && chance.FailsAt > n:
		notes = append(notes, "With "+words.Plural(n, "request")+", even a missed target could be chance, "+
			"so the budget cannot fail this check. Raise `runs`.")
	case chance != nil && result.OverTarget > 0:
		notes = append(notes, fmt.Sprintf("%s requests were over the target. "+
			"The check fails when %s or more are, since chance alone seldom puts so many over a target that holds at %s.",
			outOf(result.OverTarget, n), words.Count(chance.FailsAt), percentileName(result.Percentile)))
	case chance == nil && float64(n)*(100-result.Percentile) < 500:
		notes = append(notes, fmt.Sprintf("With %s, %s depends on the slowest few, so take it as rough.",
			words.Plural(n, "request"), percentileName(result.Percentile)))
	}
	if result.Timeouts > 0 {
		notes = append(notes, words.Plural(result.Timeouts, "request")+" timed out before the first token. "+
			"A timeout counts as the slowest request, and as over the target.")
	}
	if len(result.Stages) > 0 && len(unmeasuredStages(result.Attribution)) == len(result.Stages) {
		notes = append(notes, "No request has a time for any stage. "+
			"Send a `Server-Timing` header with the stages' names, or give `tokenlag budget` the traces with `--traces`.")
	}
	if len(result.Unclaimed) > 0 && (result.ResidualStatus == budget.Over || len(unmeasuredStages(result.Attribution)) > 0) {
		notes = append(notes, "These spans or timings were seen, but no stage names them in its `spans`: "+safe.CodeList(result.Unclaimed)+".")
	}
	return append(notes, coverageNotes(result.Coverage)...)
}

func coverageNotes(coverage budget.Coverage) (notes render.List) {
	note := func(n int, noun, sentence string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf(sentence, words.Plural(n, noun)))
		}
	}
	note(coverage.Traces, "trace", "Read %s with "+words.Plural(coverage.Spans, "span")+".")
	note(coverage.WithoutTrace, "request", "No trace was found for %s. Sampling can hide a rare slow path.")
	note(coverage.WithoutTTFT, "trace", "Left out %s without the client's TTFT.")
	note(coverage.Failed, "failed request", "Left out %s.")
	note(coverage.ClocksMoved, "trace", "In %s a service's clock disagreed with its caller's. Its spans were moved, and kept their durations.")
	note(coverage.CutByTTFT, "request", "On %s a stage ran on past the first token and was cut by the client's TTFT, "+
		"so it also holds any delay on the way to the client. A `first_token` span event would cut it exactly.")
	note(coverage.Overlapping, "request", "On %s the stages add up to more than the TTFT, so the residual counts as 0. "+
		"If stages run side by side, say so with `parallel_with`.")
	return notes
}

func percentileName(percentile float64) string {
	return "p" + strconv.FormatFloat(percentile, 'f', -1, 64)
}

func budgetMillis(ms ledger.Optional[float64]) string {
	if !ms.Known {
		return words.Missing
	}
	return words.Millis(ms.Value)
}

func outOf(part, whole int) string { return words.Count(part) + " of " + words.Count(whole) }

func codeOrBlank(name string) string {
	if name == "" {
		return ""
	}
	return safe.Code(name)
}
