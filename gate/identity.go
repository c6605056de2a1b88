package gate

import (
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/internal/finding"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/metric"
)

func sidesOf(rounds []Round) []identity.Side {
	sides := make([]identity.Side, len(rounds))
	for i, round := range rounds {
		sides[i] = identity.Side{Requested: round.Model, Samples: round.BothAttempts()}
	}
	return sides
}

// nameModels gives each model one name on both sides.
func (t *trial) nameModels() {
	if identity.OnlyRequestShowsSwitch(sidesOf(t.rounds), identity.Side{Requested: t.Current.Model, Samples: t.Current.Samples}) {
		t.rewrite(func(round Round, samples []Sample) []Sample {
			return identity.Side{Requested: round.Model, Samples: samples}.ByRequest()
		})
	}
	served := identity.Of(t.Current.BothAttempts())
	// Two checkouts serve one file from two folders. Across rounds, another folder may well hold other weights.
	namer := identity.Rule{Patterns: t.policy.SameModel, IgnoreFolders: t.paired()}.Namer()
	t.rewrite(func(_ Round, samples []Sample) []Sample { return namer.Rename(samples) })
	t.aliases = append(t.aliases, slices.DeleteFunc(namer.Aliases, func(alias identity.Alias) bool { return served[alias.ID] == nil })...)
}

func (t trial) aliasNotes() []finding.Finding {
	var notes []finding.Finding
	for _, alias := range t.aliases {
		notes = append(notes, finding.Alias(alias))
	}
	return notes[:min(len(notes), mostAliases)]
}

// mostAliases keeps a server that names each answer anew from flooding the notes.
const mostAliases = 3

func (t trial) reroute(a *attempt) finding.Finding {
	strangers := identity.Of(a.rerouted)
	return finding.Reroute{
		Strangers: strangers.Names(t.known), Known: t.known.Names(strangers),
		Rerouted: len(a.rerouted), Answered: count(a.sent, metric.Answered),
		Silent: t.askedForSameModel(), Reference: a.against(),
	}
}

func (t trial) rerouteNotes(a *attempt, result ProbeResult) []finding.Finding {
	switch {
	case t.comparesTwoModels():
		return []finding.Finding{finding.TwoModels{Base: t.Against.Model, Head: t.Current.Model}}
	case len(a.rerouted) == 0:
		return nil
	}
	var notes []finding.Finding
	if result.Verdict == Regression {
		notes = append(notes, t.reroute(a))
	}
	if t.paired() {
		return notes
	}
	if !a.gated {
		return append(notes, finding.NotGated{})
	}
	wait := finding.Change{Before: a.before.ttft, Now: metric.Wait.Typical(a.rerouted)}
	return append(notes, finding.PartlyJudged{Judged: len(a.current), Others: len(a.rerouted), Wait: wait, Reference: a.against()})
}

// signalNotes tells of the weaker signs of identity that the reference never showed.
func (c comparison) signalNotes() []finding.Finding {
	current := answers(c.current)
	before, now := signalValues(answers(c.reference...)), signalValues(current)
	var notes []finding.Finding
	for _, name := range slices.Sorted(maps.Keys(now)) {
		signal := finding.Signal{Name: name, Known: slices.Sorted(maps.Keys(before[name])), Answers: len(current), Reference: c.against()}
		for _, value := range slices.Sorted(maps.Keys(now[name])) {
			if before[name][value] == 0 {
				signal.Fresh, signal.Affected = append(signal.Fresh, value), signal.Affected+now[name][value]
			}
		}
		if signal.Affected > 0 && name != metric.SignalResponseCache {
			notes = append(notes, signal)
		}
	}
	return notes
}

// signalValues counts the answers by signal and value.
func signalValues(answers []Sample) map[string]map[string]int {
	counts := map[string]map[string]int{}
	for _, sample := range answers {
		for name, value := range sample.Signals {
			if counts[name] == nil {
				counts[name] = map[string]int{}
			}
			counts[name][value]++
		}
	}
	return counts
}
