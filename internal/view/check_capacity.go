package view

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// capacityWith returns the sweep's comparison with its baseline, if that has the status.
func (c Check) capacityWith(status gate.LimitStatus) (held gate.LimitResult, found bool) {
	at := slices.IndexFunc(c.Limits, func(held gate.LimitResult) bool { return held.AgainstBaseline && held.Status == status })
	if at < 0 {
		return held, false
	}
	return c.Limits[at], true
}

// capacityFigure marks a capacity that the sweep did not get past.
func capacityFigure(capacity, missedAt float64) string {
	if missedAt == 0 {
		return "at least " + words.PerSecond(capacity)
	}
	return words.PerSecond(capacity)
}

var capacityStatuses = map[gate.LimitStatus]gate.Status{
	gate.LimitWithin: gate.Same, gate.LimitInDoubt: gate.Suspect, gate.LimitMissed: gate.Regressed, gate.LimitUnmeasured: gate.Unmeasured,
}

func (c Check) capacityRow(held gate.LimitResult) render.Row {
	look := limitStatuses[held.Status]
	before, change, status := limitBound(held), words.Missing, look.words
	if held.Status == gate.LimitInDoubt {
		status = underTheLimit
	}
	if held.AgainstBaseline {
		before, status = words.Missing, statusWords(capacityStatuses[held.Status])
	}
	if held.Baseline != nil {
		before, change = words.PerSecond(*held.Baseline), words.Change(*held.Figure / *held.Baseline)
	}
	if held.AgainstBaseline && held.Status == gate.LimitWithin {
		status = "fails below " + words.PerSecond(held.Min)
	}
	now := capacityFigure(*held.Figure, held.MissedAt)
	return render.Row{Tone: look.tone, Cells: []string{c.scope(held.Probes), limitName(held), before, now, change, status}}
}

func capacitySentence(held gate.LimitResult) string {
	now := capacityFigure(*held.Figure, held.MissedAt)
	switch {
	case held.AgainstBaseline && held.Baseline == nil:
		return fmt.Sprintf("The capacity is %s, and the baseline has no sweep with this target, duration and mix of probes.", now)
	case held.Status == gate.LimitUnmeasured:
		return fmt.Sprintf("The sweep ended before it could tell whether the capacity reaches %s.", words.PerSecond(held.Min))
	case !held.AgainstBaseline:
		return fmt.Sprintf("The capacity is %s, and the limit asks for at least %s.", now, words.PerSecond(held.Min))
	case held.Status == gate.LimitMissed:
		change := words.Change(*held.Figure / *held.Baseline)
		return fmt.Sprintf("The capacity fell from %s to %s (%s).", words.PerSecond(*held.Baseline), now, change)
	default:
		return fmt.Sprintf("The capacity is %s, and was %s in the baseline.", now, words.PerSecond(*held.Baseline))
	}
}

func (c Check) capacityBlocks() []render.Block {
	if !c.Round.IsSweep() {
		return nil
	}
	return []render.Block{render.Paragraph("Capacity is the most requests a second at which the sweep met its target " +
		"for the time to first token. Each probe's figures are from the sweep's first rate.")}
}

// capacitySteps say what to do about a capacity that fell, or that could not be judged.
func (c Check) capacitySteps() []Step {
	restart := func(lead string) Step {
		remedy := c.Remedies.Replace(c.keysOf(c.restartedSweep()))
		return Step{Text: lead + ", " + remedy.Text, Command: remedy.Command}
	}
	if _, fell := c.capacityWith(gate.LimitMissed); fell {
		accept := restart("To accept the lower capacity as the new baseline")
		if slices.ContainsFunc(c.byGravity(), func(p judged) bool { return p.advice() == waitUnderLoadAdvice }) {
			return []Step{accept} // That advice names the same suspects.
		}
		return []Step{{Text: roomAdvice}, accept}
	}
	held, found := c.unjudgedCapacity()
	switch {
	case !found:
		return nil
	case held.Min == 0:
		return []Step{restart("To start the baseline anew on these terms")}
	default:
		return []Step{{Text: "Let the sweep go further: raise `max_rate`, `max_requests` or `max_total_tokens` in `[load]`, " +
			"and send it from a machine with idle cores."}}
	}
}

// unjudgedCapacity returns a capacity that has a figure and no verdict, unless an inconclusive probe explains that.
func (c Check) unjudgedCapacity() (held gate.LimitResult, found bool) {
	unmeasured := c.LimitsWith(gate.LimitUnmeasured)
	if len(unmeasured) == 0 || unmeasured[0].Figure == nil || len(c.ProbesWith(gate.Inconclusive)) > 0 {
		return held, false
	}
	return unmeasured[0], true
}

// restartedSweep names the probes whose baseline capacitySteps offer to start anew.
func (c Check) restartedSweep() []string {
	if fell, found := c.capacityWith(gate.LimitMissed); found {
		return fell.Probes
	}
	if held, found := c.unjudgedCapacity(); found && held.Min == 0 {
		return held.Probes
	}
	return nil
}

// keysOf returns the names under which the probes are recorded.
func (c Check) keysOf(names []string) []string {
	var keys []string
	for _, probe := range c.Probes {
		if slices.Contains(names, probe.Name) {
			keys = append(keys, probe.Input.Key)
		}
	}
	return keys
}
