package check

import (
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Part is a round with those of its probes that a check judges. Only several ledgers give several.
type Part struct {
	Round  ledger.Round
	Probes []string
}

// RoundOf returns the round that a probe was judged on.
func (o Outcome) RoundOf(probe gate.ProbeResult) ledger.Round {
	for _, part := range o.Parts {
		if part.Round.Tag == probe.Input.Tag && slices.Contains(part.Probes, probe.Input.Key) {
			return part.Round
		}
	}
	return o.Round
}

// Rounds returns the rounds that were judged, oldest first.
func (o Outcome) Rounds() []ledger.Round {
	if len(o.Parts) == 0 {
		return []ledger.Round{o.Round}
	}
	rounds := make([]ledger.Round, len(o.Parts))
	for i, part := range o.Parts {
		rounds[i] = part.Round
	}
	return rounds
}

// Recordable returns the probe's round at the tag, if it was judged and may join the baseline unseen.
func (o Outcome) Recordable(tag, probe string) []gate.Round {
	for _, result := range o.Probes {
		if result.Recordable && result.Input.Tag == tag && result.Input.Key == probe {
			return []gate.Round{result.Input.Current}
		}
	}
	return nil
}

// A series is a probe at a vantage point.
type series struct{ tag, probe string }

// latestParts picks each probe from the latest of the rounds that end a ledger, and says what that leaves out.
func (j Job) latestParts(rounds []ledger.Round) (parts []Part, leftOut []string, err error) {
	last := lastOfEachLedger(rounds)
	wanted, err := j.Settings.Choices.Narrow(probesInOrder(last), "the round")
	if err != nil {
		return nil, nil, err
	}
	judged := map[series]bool{}
	for _, round := range slices.Backward(last) {
		part, outdated := Part{Round: round}, []string{}
		for _, name := range round.Probes() {
			switch key := (series{round.Tag, name}); {
			case !slices.Contains(wanted, name):
			case judged[key]:
				outdated = append(outdated, name)
			default:
				judged[key], part.Probes = true, append(part.Probes, name)
			}
		}
		if len(part.Probes) > 0 || len(round.Probes()) == 0 {
			parts = slices.Insert(parts, 0, part)
		}
		if len(outdated) > 0 {
			leftOut = append(leftOut, fmt.Sprintf("Round %s of %s was not judged, since another ledger has a later one.",
				safe.Code(round.ID), safe.CodeList(outdated)))
		}
	}
	return parts, append(leftOut, j.neverJudged(rounds, judged)...), nil
}

// lastOfEachLedger takes rounds that are oldest first. The shards of a load test end several ledgers with one round.
func lastOfEachLedger(rounds []ledger.Round) []ledger.Round {
	var last []ledger.Round
	ended := map[int]bool{}
	for _, round := range slices.Backward(rounds) {
		before := len(ended)
		for i := range round.Rows {
			ended[round.Rows[i].File] = true
		}
		if len(ended) > before {
			last = slices.Insert(last, 0, round)
		}
	}
	return last
}

func probesInOrder(rounds []ledger.Round) []string {
	var names []string
	for _, round := range rounds {
		names = append(names, slices.DeleteFunc(round.Probes(), func(name string) bool { return slices.Contains(names, name) })...)
	}
	return names
}

// neverJudged names the tags and the probes that stand only in earlier rounds.
func (j Job) neverJudged(rounds []ledger.Round, judged map[series]bool) (sentences []string) {
	judgedTags := map[string]bool{}
	for key := range judged {
		judgedTags[key.tag] = true
	}
	if tags := slices.DeleteFunc(tagsOf(rounds), func(tag string) bool { return judgedTags[tag] }); len(tags) > 0 {
		sentences = append(sentences, fmt.Sprintf("Only the last round was checked. The rows tagged %s need a check of their own, with %s.",
			safe.CodeList(tags), j.Settings.Spell(setting.Tag)))
	}
	var probes []string
	for _, round := range rounds {
		settled := func(name string) bool { return !judgedTags[round.Tag] || judged[series{round.Tag, name}] }
		probes = append(probes, slices.DeleteFunc(round.Probes(), settled)...)
	}
	if slices.Sort(probes); len(probes) > 0 && len(j.Settings.Choices.Probes) == 0 {
		sentences = append(sentences, fmt.Sprintf("Only the last round of each ledger was checked, which leaves out %s. "+
			"To judge an earlier round, pick it with %s.", safe.CodeList(slices.Compact(probes)), j.Settings.Spell(setting.Round)))
	}
	return sentences
}
