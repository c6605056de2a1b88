package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

const (
	// mostDrawnCourses keeps the page of a very large suite to a few megabytes.
	mostDrawnCourses = 200
	mostListedRounds = 14
)

// Page has an overview of all probes, and then each over time.
func (h History) Page() render.Document {
	courses := h.courses()
	document, changes := historyOpening(courses)
	document.Links = h.commitLinks()
	glances := make([]chart.Glance, len(courses))
	var panels render.Panels
	for i, c := range courses {
		line := c.timeline()
		glances[i] = line.glance()
		if i < mostDrawnCourses {
			panels = append(panels, render.Panel{Name: c.name, Tone: c.tone(), Blocks: line.panel(len(courses) > 1, i == 0)})
		}
	}
	if len(courses) > 1 {
		document.Add(render.Heading("All probes"), render.Figure{HTML: chart.Overview(glances)})
	}
	if len(panels) > 0 {
		document.Add(render.Heading("Over time"), panels)
	}
	if len(courses) > len(panels) {
		document.Add(render.Paragraph(fmt.Sprintf("%s of the %s probes are drawn over time, the gravest first. `--probe` picks others.",
			words.Count(len(panels)), words.Count(len(courses)))))
	}
	if changes = append(changes, pastIncidents(courses)...); len(changes) > 0 {
		document.Add(render.Heading("What else happened"))
		document.Add(changes...)
	}
	document.Add(h.closing()...)
	return document
}

// commitLinks leads from each commit, as shortCommit writes it, to its page.
func (h History) commitLinks() map[string]string {
	if h.Repository == "" {
		return nil
	}
	links := map[string]string{}
	for _, s := range h.Series {
		for _, round := range s.Rounds {
			if commitID.MatchString(round.Commit) {
				links[plainly(shortCommit(round.Commit))] = h.Repository + "/commit/" + round.Commit
			}
		}
	}
	return links
}

func plainly(sentence string) string { return strings.ReplaceAll(sentence, "`", "") }

func (l roundLine) glance() chart.Glance {
	m := metric.Of(l.watched())
	figure := words.Missing
	if latest, has := l.Rounds[len(l.Rounds)-1].Metrics[m.Key]; has {
		figure = m.Format(latest.Value)
	}
	if l.state.Gravity != history.TroubledLately {
		figure = m.Format(l.usual(m.Key))
	}
	brief, _ := l.status()
	return chart.Glance{
		Name: plainly(l.name), Trend: l.trend(m), Figure: figure, Label: m.Label,
		Status: plainly(brief), Tone: l.tone().Class(),
	}
}

// panel draws the metric to look at across the page, and the others below it.
// Where it is one of several, it opens with what stands, but for what the headline says.
func (l roundLine) panel(oneOfSeveral, inHeadline bool) []render.Block {
	var blocks []render.Block
	l.events = nil // A probe's own panel tells all that stands of it.
	standing, _ := l.told(inHeadline)
	if oneOfSeveral {
		for _, sentence := range standing {
			blocks = append(blocks, render.Paragraph(sentence))
		}
	}
	var others render.Grid
	for _, m := range history.Followed {
		switch {
		case len(l.Levels[m.Key]) == 0:
		case m.Key == l.watched():
			blocks = append(blocks, render.Figure{Caption: m.Label, HTML: l.trend(m).HTML()})
		case l.worthDrawing(m):
			others = append(others, render.Figure{Caption: m.Label, HTML: l.trend(m).HTML()})
		}
	}
	if len(others) > 0 {
		blocks = append(blocks, others)
	}
	listed := min(len(l.Rounds), mostListedRounds)
	return append(blocks, render.Details{Summary: "The " + latestRounds(listed), Blocks: []render.Block{l.roundsTable(listed)}})
}

// worthDrawing holds for the metrics that everyone asks for, and for another once something has happened in it.
func (c course) worthDrawing(m metric.Metric) bool {
	return slices.Contains([]metric.Key{metric.TTFT, metric.Gap, metric.Total}, m.Key) ||
		slices.ContainsFunc(c.Changes, func(change history.Change) bool { return change.Metric == m.Key }) ||
		slices.ContainsFunc(c.Incidents, func(incident history.Incident) bool { return incident.Metric == m.Key }) ||
		m.Key == metric.Errors && slices.ContainsFunc(c.Rounds, func(r history.Round) bool { return r.Metrics[m.Key].Value > 0 })
}

func (c course) roundsTable(count int) render.Table {
	table := render.Table{Header: []string{"Round", "Answered", "First token", "Gap", "Model", "Commit", "Check"}}
	for at := len(c.Rounds) - 1; at >= len(c.Rounds)-count; at-- {
		round := c.Rounds[at]
		figure := func(key metric.Key) string {
			if f, has := round.Metrics[key]; has {
				return words.Millis(f.Value)
			}
			return words.Missing
		}
		commit := ""
		if round.Commit != "" {
			commit = shortCommit(round.Commit)
		}
		table.AddRow(c.shortDate(at), fmt.Sprintf("%d of %d", round.Answered, round.Runs), figure(metric.TTFT), figure(metric.Gap),
			safe.CodeList(servedNames(round)), commit, string(round.Verdict))
	}
	for column := len(table.Header) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(table.Rows, func(row render.Row) bool { return row.Cells[column] != "" }) {
			table.Header = slices.Delete(table.Header, column, column+1)
			for i := range table.Rows {
				table.Rows[i].Cells = slices.Delete(table.Rows[i].Cells, column, column+1)
			}
		}
	}
	return table
}
