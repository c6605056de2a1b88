package action

import (
	"fmt"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check"
	"github.com/tokenlag/tokenlag/internal/render"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// releaseChecklist states what was checked, in a form to paste into a release's checklist.
func (s *step) releaseChecklist(outcome check.Outcome, now time.Time) []render.Block {
	if len(outcome.Probes) == 0 {
		return nil
	}
	endpoint := "not known, since the rows come from a ledger"
	if len(outcome.URLs) > 0 {
		endpoint = safe.CodeList(outcome.URLs)
	}
	facts := render.List{"Endpoint: " + endpoint, "Commit: " + safe.Code(s.commit())}
	if tag, isTag := strings.CutPrefix(s.run.Ref, "refs/tags/"); isTag {
		facts = append(facts, "Release: "+safe.Code(tag))
	}
	facts = append(facts, "Checked: "+now.UTC().Format("2006-01-02 15:04 UTC")+", at the vantage point "+safe.Code(outcome.Round.Tag))

	table := render.Table{Header: []string{"Probe", "Verdict", "Model ID", "Baseline's model ID", "Baseline's age"}}
	for _, probe := range outcome.Probes {
		table.AddRow(safe.Code(probe.Name), string(probe.Verdict), safe.CodeList(probe.Models), safe.CodeList(probe.BaselineModels),
			baselineAge(probe.Input.Baseline, now))
	}
	return []render.Block{render.Heading("Release checklist"), facts, table, render.Heading("Measurements")}
}

func baselineAge(rounds []gate.Round, now time.Time) string {
	if len(rounds) == 0 {
		return "no baseline"
	}
	first, latest := rounds[0].Time, rounds[len(rounds)-1].Time
	if first.IsZero() || latest.IsZero() {
		return "unknown: its rounds have no dates"
	}
	days := func(since time.Time) string { return words.Plural(max(0, int(now.Sub(since).Hours()/24)), "day") }
	age := fmt.Sprintf("%s (%s)", days(latest), latest.UTC().Format(time.DateOnly))
	if days(first) != days(latest) {
		age += "; its first round is " + days(first) + " old"
	}
	return age
}
