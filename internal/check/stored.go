package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/setting"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// storedRounds reads the ledgers' rounds that the job asks for, oldest first. There is at least one.
func (j Job) storedRounds() ([]ledger.Round, error) {
	if j.Settings.Choices.Against.URL != "" {
		return nil, errors.New("rows from a ledger cannot be paired with a live endpoint: leave out the ledger or against")
	}
	rows, err := ingest.ReadAt(j.Settings.Choices.Tag, j.Ledgers, j.Meter.Warn)
	if err != nil {
		return nil, err
	}
	rounds, source := ledger.Rounds(rows), safe.CodeList(j.Ledgers)
	if len(rounds) == 0 {
		return nil, fmt.Errorf("there are no rows in %s; %s writes a round", source, j.Settings.Spell(setting.ProbeMode))
	}
	if tag := j.Settings.Choices.Tag; tag != "" {
		if tags := tagsOf(rounds); !slices.Contains(tags, tag) {
			return nil, fmt.Errorf("no row of %s has the tag %s; choose among %s, or give no tag", source, safe.Code(tag), safe.CodeList(tags))
		}
		rounds = slices.DeleteFunc(rounds, func(r ledger.Round) bool { return r.Tag != tag })
	}
	if j.Settings.Choices.Load {
		if rounds = slices.DeleteFunc(rounds, func(r ledger.Round) bool { return !r.UnderLoad() }); len(rounds) == 0 {
			return nil, fmt.Errorf("there is no load test in %s; `tokenlag load --out FILE` writes one", source)
		}
	}
	if j.Settings.Choices.Sweep {
		if rounds = slices.DeleteFunc(rounds, func(r ledger.Round) bool { return !r.IsSweep() }); len(rounds) == 0 {
			return nil, fmt.Errorf("there is no sweep in %s; `tokenlag load --sweep --out FILE` writes one", source)
		}
	}
	if j.RoundID != "" {
		latest := rounds[len(rounds)-1].ID
		if rounds = slices.DeleteFunc(rounds, func(r ledger.Round) bool { return r.ID != j.RoundID }); len(rounds) == 0 {
			return nil, fmt.Errorf("there is no round %s in %s; the latest is %s", safe.Code(j.RoundID), source, safe.Code(latest))
		}
	}
	return rounds, j.addStages(rounds)
}

func tagsOf(rounds []ledger.Round) []string {
	tags := make([]string, len(rounds))
	for i, round := range rounds {
		tags[i] = round.Tag
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}
