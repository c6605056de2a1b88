package view

import (
	"fmt"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/history"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/render/chart"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// mostOnsets is how many probes of a check are traced back in words.
const mostOnsets = 3

// onsets say since when the trouble of a check has been there, as far as the rounds before it show.
func (c Check) onsets() []string {
	var sentences []string
	for i, result := range c.Result.Probes {
		troubled := result.Verdict == gate.Regression || result.Verdict == gate.Reroute
		if c.Past.Log == nil || !troubled || c.Inputs[i].Against != nil || len(sentences) == mostOnsets {
			continue
		}
		past := courseUpTo(c.Outcome, i)
		if sentence := past.onset(result, c.Past.Proposed); sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

// courseUpTo is that of one of a check's probes, and ends with the checked round.
func courseUpTo(outcome check.Outcome, input int) course {
	probe, result := outcome.Inputs[input], outcome.Result.Probes[input]
	round, name := outcome.Origin(input)
	probe.Name = name
	return newCourse(outcome.Past.Of(round.Tag, probe, result.Verdict), safe.Code(result.Name))
}

func (c course) onset(result gate.ProbeResult, proposed bool) string {
	onset, previous := c.OnsetOf(result), len(c.Rounds)-2
	if !onset.Earlier() {
		if previous >= 0 && c.Rounds[previous].Verdict == gate.Pass {
			return fmt.Sprintf("The latest check of %s in the history, %s, passed.", c.name, c.on(previous))
		}
		return ""
	}
	said := []string{"This began before this round."}
	switch {
	case proposed && result.Verdict == gate.Reroute:
		said[0] = "The other model was there before this pull request."
	case proposed && onset.Beyond != "":
		said[0] = "Part of the slowdown was there before this pull request."
	case proposed:
		said[0] = "The slowdown was there before this pull request."
	}
	for _, change := range onset.Changes {
		said = append(said, c.changeSentence(change)+c.circumstances(change))
	}
	switch {
	case onset.Failing == 1:
		said = append(said, fmt.Sprintf("The check of %s %s found a %s too.", c.name, c.on(previous), result.Verdict))
	case onset.Failing > 1:
		said = append(said, fmt.Sprintf("The %d checks of %s from %s to %s all found a %s too.",
			onset.Failing, c.name, c.date(onset.FailingFrom), c.date(previous), result.Verdict))
	default:
		for _, incident := range onset.Incidents {
			said = append(said, c.incidentSentence(incident))
		}
	}
	if onset.Beyond != "" {
		m := metric.Of(onset.Beyond)
		said = append(said, fmt.Sprintf("In this round %s is higher still: %s, against %s %s.", m.Subject,
			m.Format(c.Rounds[previous+1].Metrics[m.Key].Value), m.Format(c.Rounds[previous].Metrics[m.Key].Value), c.on(previous)))
	}
	return strings.Join(said, " ")
}

// roundByRound plots the rounds that lead up to a checked one: the baseline's, and any others that are known.
func roundByRound(outcome check.Outcome, input int) []render.Block {
	line, result := courseUpTo(outcome, input).timeline(), outcome.Result.Probes[input]
	last := len(line.Rounds) - 1
	if last == 0 || outcome.Inputs[input].Against != nil {
		return nil
	}
	var figures render.Grid
	for _, m := range history.Followed {
		regressed := result.Metrics[m.Key].Status == gate.Regressed
		leads := regressed && result.Metrics[m.Key].Repeats == "" && (m.Figure != nil || m.Key == metric.Errors)
		now, has := line.point(last, m, true)
		if !has || m.Key != metric.TTFT && m.Key != metric.Gap && !leads {
			continue
		}
		trend, latest := line.trend(m), chart.Series{Name: "this round", Ink: chart.Main, Points: []chart.Point{now}}
		if regressed {
			latest.Ink = chart.Alert
		}
		// Two kinds of dot in one colour could not be told apart.
		trend.Picked = []chart.Series{latest}
		figures = append(figures, render.Figure{Caption: m.Label, HTML: trend.HTML()})
	}
	if len(figures) == 0 {
		return nil
	}
	blocks := []render.Block{render.Subheading("Round by round"), figures}
	if outcome.Past.Log == nil && line.pauseBefore(last) > 0 {
		blocks = append(blocks, render.Paragraph(fmt.Sprintf("The baseline holds only accepted rounds, and none since %s. "+
			"Rounds that failed since then are missing here, so a change may be older than it looks. "+
			"`--history`, or the Action's `history-branch`, adds them.", line.date(last-1))))
	}
	return blocks
}
