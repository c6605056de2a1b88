package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// mostOpenCauses is how many kinds of trouble are explained before the fold.
const mostOpenCauses = 3

// A cause is one kind of trouble, with the probes that show it. The first speaks for all.
type cause []judged

func causesOf(probes []judged) []cause {
	var causes []cause
	for _, probe := range probes {
		if probe.Verdict != gate.Regression && probe.Verdict != gate.Reroute {
			continue
		}
		if i := slices.IndexFunc(causes, func(known cause) bool { return known[0].sharesCause(probe) }); i >= 0 {
			causes[i] = append(causes[i], probe)
		} else {
			causes = append(causes, cause{probe})
		}
	}
	return causes
}

func (p judged) sharesCause(other judged) bool {
	return p.slowedByEdit() == other.slowedByEdit() && p.Verdict == other.Verdict && p.Reason == other.Reason &&
		p.Input.Endpoint == other.Input.Endpoint &&
		(p.Where == other.Where || p.Where == "" || other.Where == "") && slices.Equal(p.Models, other.Models)
}

// causes explains each kind of trouble once.
func (c Check) causes(probes []judged) []string {
	var paragraphs []string
	causes := causesOf(probes)
	for _, shared := range causes[:min(len(causes), mostOpenCauses)] {
		lead := shared[0]
		inHeadline := len(causes) == 1 && lead.Verdict == c.Verdict
		sentences := []string{
			lead.Cause.String(), c.whichTurns(lead), lead.whichUsers(), lead.sideEvidence(),
			lead.slowerPrompts(), lead.Length.String(), lead.swapEvidence(),
		}
		switch {
		case lead.slowedByEdit() && (lead.Reason == gate.ReasonLonger || lead.onlyWaitsLonger()) && lead.slowerPrompts() == "":
			continue // The table of edits says it.
		case inHeadline && (lead.Verdict == gate.Reroute || lead.onlyWaitsLonger() || lead.blamesApp()):
			sentences[0] = ""
		case lead.Verdict == gate.Reroute && onlySwapped(lead.ProbeResult):
			sentences[0] = "Reroute."
		case lead.Verdict == gate.Reroute:
			sentences[0] = "Reroute. " + lead.Cause.String()
		}
		text := strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
		switch {
		case text == "":
			continue
		case inHeadline:
		case len(shared) > 1:
			text = fmt.Sprintf("%s, and likewise %s: %s", safe.Code(lead.Name), words.Plural(len(shared)-1, "more probe"), text)
		default:
			text = c.about(lead.Name) + text
		}
		paragraphs = append(paragraphs, text)
	}
	return paragraphs
}

// sideEvidence names the side on which the time was lost, also where the evidence is only a stage or the cause itself.
func (p judged) sideEvidence() string {
	_, namesStage := p.Evidence.Finding.(finding.StageGrew)
	side := map[gate.Where]string{gate.OnPath: "on the path to the server", gate.InServer: "in the server"}[p.Where]
	switch {
	case side != "" && namesStage:
		return p.Evidence.String() + " That is " + side + "."
	case side != "" && p.Evidence.IsZero():
		return "The time is lost " + side + "."
	}
	return p.Evidence.String()
}

// slowerPrompts is the note that names them, which belongs with the cause.
func (p judged) slowerPrompts() string {
	for _, note := range p.Notes {
		if prompts, names := note.Finding.(finding.SlowerPrompts); names {
			return prompts.String()
		}
	}
	return ""
}

// onlyWaitsLonger reports whether the headline already holds all of the cause.
func (p judged) onlyWaitsLonger() bool {
	return p.Reason == gate.ReasonWait && p.Lead == metric.TTFT && !p.streamSlowed()
}

func (p judged) streamSlowed() bool {
	return p.Metrics[metric.Gap].Status == gate.Regressed || p.Metrics[metric.Stall].Status == gate.Regressed
}
