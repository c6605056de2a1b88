package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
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
	return p.slowedByEdit() == other.slowedByEdit() && p.Verdict == other.Verdict && p.Reason == other.Reason && p.input.Endpoint == other.input.Endpoint &&
		(p.Where == other.Where || p.Where == "" || other.Where == "") && slices.Equal(p.Models, other.Models)
}

// causes explains each kind of trouble once.
func (c Check) causes(probes []judged) []string {
	var paragraphs []string
	causes := causesOf(probes)
	for _, shared := range causes[:min(len(causes), mostOpenCauses)] {
		lead := shared[0]
		inHeadline := len(causes) == 1 && lead.Verdict == c.Result.Verdict
		sentences := []string{lead.Cause, lead.Evidence, lengthEffectOf(lead, probes).sentence, lead.swapEvidence()}
		switch {
		case lead.slowedByEdit() && (lead.Reason == gate.ReasonLonger || lead.onlyWaitsLonger()):
			continue // The table of edits says it.
		case inHeadline && (lead.Verdict == gate.Reroute || lead.onlyWaitsLonger()):
			sentences[0] = ""
		case lead.Verdict == gate.Reroute && onlySwapped(lead.ProbeResult):
			sentences[0] = "Reroute."
		case lead.Verdict == gate.Reroute:
			sentences[0] = "Reroute. " + lead.Cause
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

// onlyWaitsLonger reports whether the headline already holds all of the cause.
func (p judged) onlyWaitsLonger() bool {
	return p.Reason == gate.ReasonWait && p.leadMetric().Key == metric.TTFT && !p.streamSlowed()
}

func (p judged) streamSlowed() bool {
	return p.Metrics[metric.Gap].Status == gate.Regressed || p.Metrics[metric.Stall].Status == gate.Regressed
}

// A lengthEffect is what a short and a long prompt show together of a later first token.
type lengthEffect struct {
	// fixed is the same loss on both, and grows a loss that follows the length. Both are false where it does not show.
	fixed, grows bool
	sentence     string
}

func lengthEffectOf(lead judged, probes []judged) lengthEffect {
	// Prompts this far apart take clearly different times to read.
	const farApart, alike = 4, 1.5
	// Under load, short prompts wait behind the reading of long ones.
	if lead.Reason != gate.ReasonWait || lead.Metrics[metric.TTFT].Status != gate.Regressed || lead.input.Current.UnderLoad() {
		return lengthEffect{}
	}
	peers := slices.DeleteFunc(slices.Clone(probes), func(p judged) bool {
		return p.input.Endpoint != lead.input.Endpoint || !slices.Equal(p.Models, lead.Models) || !p.gated() || p.promptTokens() == 0 ||
			p.Reason == gate.ReasonLonger || p.edit != nil
	})
	if len(peers) < 2 {
		return lengthEffect{}
	}
	byLength := func(a, b judged) int { return cmp.Compare(a.promptTokens(), b.promptTokens()) }
	short, long := slices.MinFunc(peers, byLength), slices.MaxFunc(peers, byLength)
	losses := fmt.Sprintf("A prompt of %s tokens lost %s and one of %s tokens lost %s",
		words.Count(short.promptTokens()), words.Millis(short.waitLost()), words.Count(long.promptTokens()), words.Millis(long.waitLost()))
	switch {
	case long.promptTokens() < farApart*short.promptTokens():
	case short.Metrics[metric.TTFT].Status == gate.Regressed && long.waitLost() <= alike*short.waitLost():
		return lengthEffect{fixed: true, sentence: losses + ", so reading the prompt (prefill) is not the cause."}
	case long.Metrics[metric.TTFT].Status == gate.Regressed && long.waitLost() >= 2*alike*short.waitLost():
		return lengthEffect{grows: true, sentence: losses + ", so the cost follows the prompt's length."}
	}
	return lengthEffect{}
}

func (p judged) promptTokens() int { return int(metric.InputTokens.Typical(p.input.Current.Samples)) }

func (p judged) waitLost() float64 {
	return max(p.Metrics[metric.TTFT].Current-p.Metrics[metric.TTFT].Baseline, 0)
}
