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

// Headline is the verdict in one sentence.
func (c Check) Headline() string {
	probes := c.ProbesWith(c.Verdict)
	missed := c.LimitsWith(gate.LimitMissed)
	if fell, found := c.capacityWith(gate.LimitMissed); found {
		return "Regression: " + lowerFirst(capacitySentence(fell))
	}
	switch verdict, ofEdits := c.Verdict, c.editHeadline(); {
	case verdict == gate.Skipped:
		return "Skipped: " + c.Obstacle
	case c.deathHeadline() != "":
		return c.deathHeadline()
	case ofEdits != "":
		return ofEdits
	case verdict == gate.Regression && len(probes) == 0 && len(missed) > 0:
		return "Limit missed: " + lowerFirst(c.limitSentence(missed[0]))
	case verdict == gate.Regression && len(probes) == 0:
		return c.budgetHeadline()
	case verdict == gate.Regression:
		return fmt.Sprintf("Regression in %s: %s%s.", probeList(probes), worstChange(probes), c.alsoSwapped())
	case verdict == gate.Reroute:
		return rerouteHeadline(probes)
	case verdict == gate.Pass:
		return passHeadline(probes)
	case len(probes) == 0 || c.Events.GaveUp != nil:
		return "Inconclusive: " + c.headlineCause()
	default:
		alike := slices.DeleteFunc(probes, func(p gate.ProbeResult) bool { return !c.inHeadline(p) })
		return fmt.Sprintf("Inconclusive for %s: %s", probeList(alike), lowerFirst(c.headlineCause()))
	}
}

// inHeadline reports whether an inconclusive headline gives the probe's cause.
func (c Check) inHeadline(probe gate.ProbeResult) bool {
	unsettled := c.ProbesWith(gate.Inconclusive)
	return c.Verdict == gate.Inconclusive && c.Events.GaveUp == nil && len(unsettled) > 0 && probe.Cause.Equal(unsettled[0].Cause)
}

// headlineCause is the reason that an inconclusive headline gives.
func (c Check) headlineCause() string {
	unmeasured := c.LimitsWith(gate.LimitUnmeasured)
	switch probes := c.ProbesWith(gate.Inconclusive); {
	case c.Events.GaveUp != nil:
		return c.Events.GaveUp.Error()
	case len(probes) > 0:
		return probes[0].Cause.String()
	case len(unmeasured) > 0:
		return lowerFirst(c.limitSentence(unmeasured[0]))
	case c.Obstacle != "":
		return c.Obstacle
	case !c.Cause.IsZero():
		return lowerFirst(c.Cause.String())
	case c.BudgetTarget != nil:
		return "the budget could not be checked, since most requests failed."
	default:
		return "there was nothing to compare."
	}
}

func probeNames(probes []gate.ProbeResult) []string {
	names := make([]string, len(probes))
	for i, probe := range probes {
		names[i] = probe.Name
	}
	return names
}

func probeList(probes []gate.ProbeResult) string { return safe.CodeList(probeNames(probes)) }

// lowerFirst lets a sentence continue another. It leaves an abbreviation as it is.
func lowerFirst(sentence string) string {
	if len(sentence) < 2 || sentence[1] >= 'A' && sentence[1] <= 'Z' || sentence[0] > 'Z' {
		return sentence
	}
	return strings.ToLower(sentence[:1]) + sentence[1:]
}

// rise words what failed in the probe.
func (p judged) rise() string {
	lead, verb := metric.Of(p.Lead), "rose"
	if p.Reason == gate.ReasonCreep {
		verb = "has crept up"
	}
	result := p.Shown()[lead.Key]
	change := fmt.Sprintf("%s %s from %s to %s", lead.Subject, verb, lead.Format(result.Baseline), lead.Format(result.Current))
	if result.Ratio > 0 {
		change += " (" + words.Change(result.Ratio) + ")"
	}
	return change
}

// worstChange words what failed in the first of the probes.
func worstChange(probes []gate.ProbeResult) string {
	probe := judged{ProbeResult: probes[0]}
	switch change := cmp.Or(probe.appChange(), probe.rise()); {
	case len(probes) > 1:
		return change + " in " + safe.Code(probe.Name)
	case probe.blamesApp():
		return change
	case probe.Swap == nil && len(probe.Models) > 0 && slices.Equal(probe.Models, probe.BaselineModels):
		return change + " on the same model ID"
	default:
		return change
	}
}

func passHeadline(probes []gate.ProbeResult) string {
	where := words.Plural(len(probes), "probe")
	if len(probes) == 1 {
		where = probeList(probes)
	}
	isSuspect := func(probe gate.ProbeResult) bool { return len(gate.OwnMetricsWith(probe.Metrics, gate.Suspect)) > 0 }
	if slices.ContainsFunc(probes, isSuspect) {
		where += " (the rise below could be noise)"
	}
	return "Pass: no significant slowdown in " + where + ruledOutClause(probes) + "."
}
