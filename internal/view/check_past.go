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
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// mostOnsets is how many probes of a check are traced back in words.
const mostOnsets = 3

// onsets say since when the trouble of a check has been there, as far as the rounds before it show.
// Where that goes for only some probes, they name the others, so that old trouble is no cover for new.
func (c Check) onsets() []string {
	var sentences, alsoEarlier, fresh, passed []string
	several := len(c.ProbesWith(gate.Regression))+len(c.ProbesWith(gate.Reroute)) > 1
	for _, result := range c.Probes {
		if c.Past.Log == nil || result.Verdict != gate.Regression && result.Verdict != gate.Reroute || result.Input.Against != nil {
			continue
		}
		past := courseUpTo(c.Outcome, result)
		onset, previous := past.OnsetOf(result), len(past.Rounds)-2
		switch {
		case onset.Earlier() && len(sentences) < mostOnsets:
			sentences = append(sentences, past.onsetLead(onset, result.Verdict, c.Past.Proposed, several)+past.onset(onset, result.Verdict))
		case onset.Earlier():
			alsoEarlier = append(alsoEarlier, result.Name)
		case previous >= 0 && past.Rounds[previous].Verdict == gate.Pass:
			passed = append(passed, fmt.Sprintf("The latest check of %s in the history, %s, passed.", past.name, past.on(previous)))
			fallthrough
		default:
			fresh = append(fresh, result.Name)
		}
	}
	if len(sentences) == 0 {
		return passed[:min(len(passed), 1)]
	}
	if len(alsoEarlier) > 0 {
		sentences = append(sentences, "The history shows earlier trouble in "+safe.CodeList(alsoEarlier)+" too.")
	}
	if len(fresh) > 0 {
		sentences = append(sentences, "The history does not show the trouble in "+safe.CodeList(fresh)+" before this round.")
	}
	return sentences
}

// courseUpTo is that of one of a check's probes, and ends with the checked round.
func courseUpTo(outcome check.Outcome, result gate.ProbeResult) course {
	probe := result.Input
	probe.Name = probe.Key
	return newCourse(outcome.Past.Of(probe.Tag, probe, result.Verdict), safe.Code(result.Name))
}

func (c course) onsetLead(onset history.Onset, verdict gate.Verdict, proposed, named bool) string {
	trouble := "The slowdown"
	switch {
	case verdict == gate.Reroute:
		trouble = "The other model"
	case onset.Beyond != "":
		trouble = "Part of the slowdown"
	}
	if named {
		trouble += " in " + c.name
	}
	if proposed {
		return trouble + " was there before this pull request. "
	}
	return trouble + " was there before this round. "
}

func (c course) onset(onset history.Onset, verdict gate.Verdict) string {
	var said []string
	previous := len(c.Rounds) - 2
	for _, change := range onset.Changes {
		said = append(said, c.changeSentence(change)+c.circumstances(change))
	}
	switch {
	case onset.Failing == 1:
		said = append(said, fmt.Sprintf("The check of %s %s found a %s too.", c.name, c.on(previous), verdict))
	case onset.Failing > 1:
		said = append(said, fmt.Sprintf("The %d checks of %s from %s to %s all found a %s too.",
			onset.Failing, c.name, c.date(onset.FailingFrom), c.date(previous), verdict))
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
func roundByRound(outcome check.Outcome, result gate.ProbeResult, place setting.Place) section {
	all := section{title: "Over time"}
	line := courseUpTo(outcome, result).timeline()
	last := len(line.Rounds) - 1
	if last == 0 || result.Input.Against != nil {
		return all
	}
	if flagged := line.frame.Flagged; len(flagged) == 1 && flagged[0].From == line.places[last] {
		line.frame.Flagged = nil // this round has its own dot
	}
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
		all.add(m.Key, render.Figure{Caption: m.Label + ", round by round", HTML: trend.HTML()})
	}
	if outcome.Past.Log == nil && line.pauseBefore(last) > 0 {
		all.note = fmt.Sprintf("The baseline holds only accepted rounds, and none since %s. "+
			"Rounds that failed since then are missing here, so a change may be older than it looks. "+
			"Add them with %s.", line.date(last-1), place.Spell(setting.History))
	}
	return all
}
