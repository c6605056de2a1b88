package diff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

// A series is one probe's rounds on one side, oldest first.
type series struct {
	side, probe string
	rounds      []ledger.Round
	// tests are the whole rounds, with the other probes, of a series under load.
	tests []ledger.Round
	// fingerprints are those of each round, by its ID. They ride on a row of any probe.
	fingerprints map[string][]identity.Fingerprint
}

func seriesOf(side Side) []*series {
	var all []*series
	byProbe := map[string]*series{}
	for _, round := range ledger.Rounds(side.Rows) {
		for _, row := range round.Rows {
			if row.Load != nil && (row.Cold || row.Load.Sweep != "") {
				continue
			}
			s := byProbe[row.ProbeKey()]
			if s == nil {
				s = &series{side: side.Name, probe: row.ProbeKey(), fingerprints: map[string][]identity.Fingerprint{}}
				byProbe[row.ProbeKey()], all = s, append(all, s)
			}
			if len(s.rounds) == 0 || s.latest().ID != round.ID {
				s.rounds = append(s.rounds, ledger.Round{ID: round.ID})
				s.fingerprints[round.ID] = round.Fingerprints(s.probe, ledger.ArmHead)
				if row.Load != nil {
					s.tests = append(s.tests, round)
				}
			}
			s.latest().Rows = append(s.latest().Rows, row)
		}
	}
	return all
}

func (s *series) latest() *ledger.Round { return &s.rounds[len(s.rounds)-1] }

func (s *series) underLoad() bool { return s.rounds[0].Rows[0].Load != nil }

func (s *series) rows() []ledger.Row {
	var rows []ledger.Row
	for _, round := range s.rounds {
		rows = append(rows, round.Rows...)
	}
	return rows
}

// allFingerprints returns those of every round, oldest first.
func (s *series) allFingerprints() (all []identity.Fingerprint) {
	for _, round := range s.rounds {
		all = append(all, s.fingerprints[round.ID]...)
	}
	return all
}

// latestFingerprints returns those of the last round that took any.
func (s *series) latestFingerprints() []identity.Fingerprint {
	for _, round := range slices.Backward(s.rounds) {
		if taken := s.fingerprints[round.ID]; len(taken) > 0 {
			return taken
		}
	}
	return nil
}

// pairUp matches the probes by name, and returns a note on those left over.
func pairUp(a, b []*series) (pairs [][2]*series, notes []string, err error) {
	oneEach := len(a) == 1 && len(b) == 1 && !a[0].underLoad() && !b[0].underLoad()
	if oneEach && (a[0].probe == ledger.DefaultProbe || b[0].probe == ledger.DefaultProbe) {
		return [][2]*series{{a[0], b[0]}}, nil, nil
	}
	for _, first := range a {
		if second := find(b, first.probe); second != nil {
			pairs = append(pairs, [2]*series{first, second})
		}
	}
	onlyA, onlyB := lacking(a, b), lacking(b, a)
	if len(a) == 0 || len(b) == 0 {
		return nil, nil, errors.New("a sweep can be compared only with a sweep, or with a test at one of its rates; " +
			"run the same `tokenlag load` for both sides")
	}
	if len(pairs) == 0 {
		return nil, nil, fmt.Errorf("the two sides have no probe in common: %s has %s, and %s has %s; run the same suite from both",
			safe.Code(a[0].side), safe.CodeList(onlyA), safe.Code(b[0].side), safe.CodeList(onlyB))
	}
	note := func(side string, probes []string) {
		if len(probes) > 0 {
			notes = append(notes, fmt.Sprintf("Not compared, because only %s has them: %s.", safe.Code(side), safe.CodeList(probes)))
		}
	}
	note(a[0].side, onlyA)
	note(b[0].side, onlyB)
	return pairs, notes, nil
}

func find(all []*series, probe string) *series {
	if i := slices.IndexFunc(all, func(s *series) bool { return s.probe == probe }); i >= 0 {
		return all[i]
	}
	return nil
}

// lacking names the probes of one side that the other lacks.
func lacking(side, other []*series) []string {
	var names []string
	for _, s := range side {
		if find(other, s.probe) == nil {
			names = append(names, s.probe)
		}
	}
	return names
}

// question is the part of a request that both sides must share.
func question(row ledger.Row) gate.Request {
	return gate.Request{PromptSHA: row.PromptSHA, MaxTokens: row.MaxTokens}
}

// latestQuestion returns what the side asked for last.
func (s *series) latestQuestion() gate.Request {
	for _, round := range slices.Backward(s.rounds) {
		for _, row := range slices.Backward(round.Rows) {
			if question(row) != (gate.Request{}) {
				return question(row)
			}
		}
	}
	return gate.Request{}
}

// keepAsking drops the rounds that asked for something else, and says how many.
// It refuses when that leaves none.
func (s *series) keepAsking(want gate.Request, other *series) (dropped int, err error) {
	var found gate.Request
	differs := func(row ledger.Row) bool {
		found = question(row)
		return found.Differs(want)
	}
	before := len(s.rounds)
	s.rounds = slices.DeleteFunc(s.rounds, func(round ledger.Round) bool { return slices.ContainsFunc(round.Rows, differs) })
	if len(s.rounds) > 0 {
		return before - len(s.rounds), nil
	}
	what, here, there := "prompt differs (prompt_sha", safe.Code(found.PromptSHA), safe.Code(want.PromptSHA)
	if !(gate.Request{PromptSHA: found.PromptSHA}).Differs(want) {
		what, here, there = "answer's limit differs (max_tokens", fmt.Sprint(found.MaxTokens), fmt.Sprint(want.MaxTokens)
	}
	return 0, fmt.Errorf("cannot pair the rows of probe %s: the %s %s in %s, %s in %s), "+
		"so the timings are not comparable; run the same suite from both sides",
		safe.Code(s.probe), what, here, safe.Code(s.side), there, safe.Code(other.side))
}
