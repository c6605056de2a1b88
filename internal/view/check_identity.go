package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

func rerouteHeadline(probes []gate.ProbeResult) string {
	probe := probes[0]
	kind := "Reroute"
	if probe.Silent {
		kind = "Silent reroute"
	}
	if onlySwapped(probe) {
		// Other probes may have met another ID, which their own paragraph tells.
		alike := slices.DeleteFunc(slices.Clone(probes), func(p gate.ProbeResult) bool { return !p.Cause.Equal(probe.Cause) })
		return fmt.Sprintf("%s in %s: %s.", kind, probeList(alike), swapClause(probe.Swap))
	}
	strangers := slices.DeleteFunc(slices.Clone(probe.Models), func(model string) bool { return slices.Contains(probe.BaselineModels, model) })
	share := ""
	if probe.ReroutedShare < 1 {
		share = " " + words.Percent(probe.ReroutedShare) + " of the requests"
	}
	request := "and the requested model changed too"
	if probe.Silent {
		request = "although the requested model is unchanged"
	}
	return fmt.Sprintf("%s in %s: %s answered%s instead of %s, %s.%s",
		kind, probeList(probes), safe.CodeList(strangers), share, safe.CodeList(probe.BaselineModels), request, muchSlower(probes))
}

// muchSlower is a sentence on the worst slowdown that another model ID set aside, if there is a large one.
func muchSlower(probes []gate.ProbeResult) (sentence string) {
	worst := 1.5
	for _, probe := range probes {
		if probe.Gated {
			continue
		}
		for _, look := range gate.OwnMetricsWith(probe.Metrics, gate.Suspect) {
			if result := probe.Metrics[look.Key]; !look.IsShare && result.Ratio > worst && result.CI[0] > 1 {
				worst = result.Ratio
				sentence = fmt.Sprintf(" It is also much slower: %s rose from %s to %s (%s).",
					look.Subject, look.Format(result.Baseline), look.Format(result.Current), words.Change(result.Ratio))
			}
		}
	}
	return sentence
}

// onlySwapped reports whether the fingerprint is all that shows another model.
func onlySwapped(probe gate.ProbeResult) bool { return probe.Swap != nil && probe.ReroutedShare == 0 }

func swapClause(swap *identity.Swap) string {
	if len(swap.Listed) > 0 {
		return "other weights answer as " + safe.Code(swap.Model)
	}
	return safe.Code(swap.Model) + " behaves differently under the same ID"
}

// alsoSwapped continues the headline of a regression, in whichever probe the swap is.
func (c Check) alsoSwapped() string {
	for _, probe := range c.byGravity() {
		if probe.Swap != nil {
			return ", and " + swapClause(probe.Swap)
		}
	}
	return ""
}

// swapEvidence is a sentence on what the fingerprint showed, if it showed a swap.
func (p judged) swapEvidence() string {
	if p.Swap == nil {
		return ""
	}
	return "The model's fingerprint changed: " + p.SwapFinding.Evidence() + "."
}

func (p judged) swapAdvice() string {
	if p.Swap == nil || p.Reason == gate.ReasonErrors {
		return ""
	}
	return fmt.Sprintf("Find out what is served as %s: look at the weights that the server loads and at the gateway's routing, "+
		"or ask the provider.", safe.Code(p.Swap.Model))
}
