package view

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/analysis/summary"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/render"
)

var probeVerdicts = append(slices.Clip(verdictsInReadingOrder), gate.Measured)

// Gauges has the verdicts, each metric beside its baseline, the limits, the goodput and the percentiles of the rounds.
func (c Check) Gauges() []render.Gauge {
	var g gauges
	tag := []render.Label{{Name: "tag", Value: c.Round.Tag}}
	for _, verdict := range append(slices.Clip(probeVerdicts), gate.Skipped) {
		g.add("check.verdict", "", "1 for the verdict of the check, and 0 for the others.",
			oneIf(c.Verdict == verdict), with(tag, "verdict", string(verdict))...)
	}
	for _, result := range c.Probes {
		g.addProbe(result, []render.Label{{Name: "tag", Value: result.Input.Tag}, {Name: "probe", Value: result.Input.Key}})
	}
	for i, held := range c.Limits {
		g.addLimit(held, with(with(tag, "limit", strconv.Itoa(i+1)), "metric", string(held.Metric)))
		if held.Baseline != nil {
			g.add("capacity", "", "The most requests a second at which the sweep met its target.", *held.Figure, tag...)
			g.add("capacity.baseline", "", "The capacity in the baseline.", *held.Baseline, tag...)
		}
	}
	for _, goodput := range c.Goodput {
		labels := with(tag, "probes", strings.Join(goodput.Probes, ","))
		g.add("goodput", "", "The requests a second that were answered within the check's targets.", goodput.Current, labels...)
		if goodput.Baseline != nil {
			g.add("goodput.baseline", "", "The goodput of the baseline, by the same targets.", *goodput.Baseline, labels...)
		}
	}
	if c.Budget != nil {
		g.add("budget.met", "", "0 when the budget's target was missed by more than chance explains.", oneIf(!c.BudgetFails()), tag...)
	}
	g.addRounds(c.Outcome)
	return g.labelled()
}

func (g *gauges) addProbe(result gate.ProbeResult, labels []render.Label) {
	for _, verdict := range probeVerdicts {
		g.add("probe.verdict", "", "1 for the verdict of the probe, and 0 for the others.",
			oneIf(result.Verdict == verdict), with(labels, "verdict", string(verdict))...)
	}
	for _, m := range metric.Table {
		compared, known := result.Metrics[m.Key]
		if !known || compared.Status == gate.Unmeasured {
			continue
		}
		unit := render.Seconds
		if m.IsShare {
			unit = render.Ratio
		}
		g.add(string(m.Key), unit, m.Label+", as the check compared it.", compared.Current, labels...)
		g.add(string(m.Key)+".baseline", unit, m.Label+", in the baseline or the base arm.", compared.Baseline, labels...)
		g.add("metric.regressed", "", "1 for a metric that fails the check.",
			oneIf(compared.Status == gate.Regressed), with(labels, "metric", string(m.Key))...)
	}
}

func (g *gauges) addLimit(held gate.LimitResult, labels []render.Label) {
	g.add("limit.met", "", "1 for a limit that was met. The limits count from 1, in the order of the check's table.",
		oneIf(held.Met), labels...)
	name, unit := "limit.duration", render.Seconds
	switch m := metric.Of(held.Metric); {
	case m.OfLoad:
		name, unit = "limit.rate", ""
	case m.IsCount:
		name, unit = "limit.number", ""
	case m.IsShare:
		name, unit = "limit.share", render.Ratio
	}
	side, bound := ".max", held.Max
	if held.Min > 0 {
		side, bound = ".min", held.Min
	}
	g.add(name+side, unit, "What the limit allows.", bound, labels...)
	if held.Figure != nil {
		g.add(name, unit, "The figure that is held to the limit.", *held.Figure, labels...)
	}
}

func (g *gauges) addRounds(outcome check.Outcome) {
	// The latest come first, since of two rounds of one probe it is the one that was judged.
	for _, round := range slices.Backward(outcome.Rounds()) {
		if !round.Time.IsZero() {
			g.add("round.timestamp", render.Seconds, "When the round began, since 1970.",
				float64(round.Time.UnixMilli()), render.Label{Name: "tag", Value: round.Tag})
		}
		figures, _ := summary.Collect(round.Rows, summary.Options{}) // a round without rows has no figures
		g.addGroups(figures)
	}
}
