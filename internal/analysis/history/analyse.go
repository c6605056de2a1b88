package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
	"github.com/tokenlag/tokenlag/internal/turns"
)

// mostRounds bounds a series. It is a year of hourly rounds.
const mostRounds = 10_000

// Options are the suite's policy.
type Options = gate.Policy

// Only drops the rounds of other tags and probes than those named. An empty choice is all of them.
func (l *Log) Only(tag string, probes []string) error {
	tags, atTag := map[string]bool{}, map[string]bool{}
	for _, e := range l.entries {
		tags[e.tag] = true
		if tag == "" || e.tag == tag {
			atTag[e.probe] = true
		}
	}
	if len(l.entries) == 0 {
		return errors.New(l.withNotes("there are no warm runs to follow; `tokenlag probe --out LEDGER` adds a round"))
	}
	if tag != "" && !tags[tag] {
		return fmt.Errorf("no round has the tag %s; there are %s", safe.Code(tag), safe.CodeList(slices.Sorted(maps.Keys(tags))))
	}
	for _, probe := range probes {
		if !atTag[probe] {
			return fmt.Errorf("no round has the probe %s; there are %s", safe.Code(probe), safe.CodeList(slices.Sorted(maps.Keys(atTag))))
		}
	}
	l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool {
		other := tag != "" && e.tag != tag || len(probes) > 0 && !turns.Among(probes, e.probe)
		if other {
			delete(l.byKey, e.entryKey)
		}
		return other
	})
	return nil
}

func (l *Log) withNotes(problem string) string {
	for _, note := range l.leftOut() {
		problem += "\n" + note
	}
	return problem
}

func (l *Log) leftOut() []string {
	notes := slices.Clone(l.notes)
	if l.sweeps > 0 {
		notes = append(notes, "Left out "+words.Plural(l.sweeps, "row")+" of sweeps, which have no fixed load to follow.")
	}
	return notes
}

// Analyse puts the rounds of each probe in order, and finds what changed.
func (l *Log) Analyse(policy gate.Policy) Result {
	rounds := map[Name][]Round{}
	for _, kept := range l.Rounds() {
		rounds[kept.Name] = append(rounds[kept.Name], kept.Round)
	}
	result := Result{V: version, Series: []Series{}, Notes: l.leftOut()}
	var untimed, cut []string
	for _, name := range slices.SortedFunc(maps.Keys(rounds), compareNames) {
		s := Series{Name: name, Rounds: rounds[name]}
		if !s.Timed() && len(s.Rounds) > 1 {
			untimed = append(untimed, name.Probe)
		}
		if len(s.Rounds) > mostRounds {
			cut = append(cut, name.Probe)
		}
		s.order()
		result.Series = append(result.Series, s)
	}
	sideBySide(len(result.Series), func(i int) { result.Series[i].follow(policy) })
	result.numberEvents()
	if len(untimed) > 0 {
		result.Notes = append(result.Notes,
			"Some rounds of "+safe.CodeList(untimed)+" have no time, so all stand in the order in which they were read.")
	}
	if len(cut) > 0 {
		result.Notes = append(result.Notes, "Only the latest "+words.Plural(mostRounds, "round")+" of "+safe.CodeList(cut)+" are followed.")
	}
	return result
}

func compareNames(a, b Name) int {
	return cmp.Or(cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.Probe, b.Probe))
}

// order sorts the rounds by time, if all have one, and keeps the latest.
func (s *Series) order() {
	if s.Timed() {
		slices.SortStableFunc(s.Rounds, func(a, b Round) int { return a.Time.Compare(b.Time) })
	}
	s.Rounds = s.Rounds[max(len(s.Rounds)-mostRounds, 0):]
}

// Timed reports whether every round has a time.
func (s Series) Timed() bool {
	return !slices.ContainsFunc(s.Rounds, func(r Round) bool { return r.Time.IsZero() })
}
