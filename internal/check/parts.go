package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A Part is a round with those of its probes that a check judges. Several ledgers, tags or loads give several.
type Part struct {
	Round  ledger.Round
	Probes []string
}

// RoundOf returns the round that a probe was judged on.
func (o Outcome) RoundOf(probe gate.ProbeResult) ledger.Round {
	for _, part := range o.Parts {
		if part.Round.ID == probe.Input.Current.ID && part.Round.Tag == probe.Input.Tag && slices.Contains(part.Probes, probe.Input.Key) {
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

// Recordable returns the probe's latest round at the tag, if it was judged and may join the baseline unseen.
func (o Outcome) Recordable(tag, probe string) []gate.Round {
	var rounds []gate.Round
	for _, result := range o.Probes {
		if result.Input.Tag != tag || result.Input.Key != probe {
			continue
		}
		if !result.Recordable {
			return nil
		}
		rounds = []gate.Round{result.Input.Current}
	}
	return rounds
}

// A series is a probe at a vantage point. Under load, the probe's name includes the load.
type series struct{ tag, probe string }

// latestParts picks from each ledger the latest round of each series, and says what it leaves out. The rounds come oldest first.
func (j Job) latestParts(rounds []ledger.Round, accepted *baseline.File) (parts []Part, leftOut []string, err error) {
	wanted, err := j.Settings.Choices.Narrow(probesInOrder(rounds), "the round")
	if err != nil {
		return nil, nil, err
	}
	ended, seen, judged := endings{}, endings{}, map[series]bool{}
	var retired []string
	for _, round := range slices.Backward(rounds) {
		files := filesOf(round)
		endsAFile, endsATag := ended.first(files, series{}), ended.first(files, series{tag: round.Tag})
		part := Part{Round: round}
		for _, name := range round.Probes() {
			key := series{round.Tag, name}
			if !seen.first(files, key) || !slices.Contains(wanted, name) {
				continue
			}
			probe := round.Probe(name)
			probe.Baseline = accepted.Rounds(round.Tag, recordedName(accepted, probe))
			switch {
			case judged[key] && comparesWithItself(probe): // An earlier ledger, which has been recorded.
			case !endsATag && !round.UnderLoad() && len(probe.Baseline) == 0:
				retired = append(retired, name)
			default:
				judged[key], part.Probes = true, append(part.Probes, name)
			}
		}
		if len(part.Probes) > 0 || endsAFile && len(round.Probes()) == 0 {
			parts = append(parts, part)
		}
	}
	slices.Reverse(parts)
	if len(retired) > 0 {
		leftOut = append(leftOut, fmt.Sprintf("Only earlier rounds have %s, and there is no baseline to compare that with. "+
			"To judge an earlier round, pick it with %s.", safe.CodeList(retired), j.Settings.Spell(setting.Round)))
	}
	return parts, leftOut, nil
}

// endings holds, by ledger, the series that were met on the way back from its end.
type endings map[ending]bool

type ending struct {
	file int
	series
}

// first notes a series, and reports whether one of the ledgers had not shown it yet.
func (e endings) first(files []int, key series) bool {
	before := len(e)
	for _, file := range files {
		e[ending{file, key}] = true
	}
	return len(e) > before
}

// filesOf returns the ledgers that hold a round. The shards of a load test are several.
func filesOf(round ledger.Round) (files []int) {
	for i := range round.Rows {
		if file := round.Rows[i].File; !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

func probesInOrder(rounds []ledger.Round) []string {
	var names []string
	seen := map[string]bool{}
	for _, round := range rounds {
		for _, name := range round.Probes() {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names
}

// nameAmong tells a probe from the others of its key, by its tag or its round, where the parts have any.
func nameAmong(parts []Part, round ledger.Round, key string) string {
	otherTag, otherRound := false, false
	for _, part := range parts {
		if slices.Contains(part.Probes, key) {
			otherTag = otherTag || part.Round.Tag != round.Tag
			otherRound = otherRound || part.Round.Tag == round.Tag && part.Round.ID != round.ID
		}
	}
	var marks []string
	if otherTag {
		marks = append(marks, round.Tag)
	}
	if otherRound {
		marks = append(marks, round.ID)
	}
	if marks == nil {
		return key
	}
	return fmt.Sprintf("%s (%s)", key, strings.Join(marks, ", "))
}
