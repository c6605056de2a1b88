package history

import (
	"cmp"
	"hash/maphash"
	"reflect"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A Log gathers rounds from ledgers, baselines and a branch. One that comes from
// several of them counts once. The zero value is an empty one.
type Log struct {
	entries []*entry
	byKey   map[entryKey]*entry
	// fingerprints are by tag and round, since one row has those of all probes.
	fingerprints map[entryKey][]ledger.Fingerprint
	// sweeps counts the rows that were left out for having no fixed load.
	sweeps int
	notes  []string
}

type entryKey struct{ tag, probe, round string }

// An entry is what is known of one round of one probe. Any of its sources may be nil.
type entry struct {
	entryKey
	rows, accepted *tally
	kept           *Kept
	// failedStart is a cold run that failed. It stands for a round that got no further.
	failedStart *tally
}

func (l *Log) entry(key entryKey) *entry {
	e := l.byKey[key]
	if e == nil {
		if l.byKey == nil {
			l.byKey = map[entryKey]*entry{}
		}
		e = &entry{entryKey: entryKey{strings.Clone(key.tag), strings.Clone(key.probe), strings.Clone(key.round)}}
		l.byKey[e.entryKey], l.entries = e, append(l.entries, e)
	}
	return e
}

// usualRuns is the room that a round starts with.
const usualRuns = 30

var requestSeed = maphash.MakeSeed()

// AddRow takes a row, and does not keep it. Of a paired round it takes the head's.
func (l *Log) AddRow(row *ledger.Row) {
	if row.Load != nil && row.Load.Sweep != "" {
		l.sweeps++
		return
	}
	l.addFingerprints(entryKey{tag: row.Tag, round: row.Round}, row.Fingerprints)
	if !row.TakenUp() || row.Arm == ledger.ArmBase || row.Cold && (row.OK || row.Load != nil) {
		return
	}
	e := l.entry(entryKey{row.Tag, row.ProbeKey(), row.Round})
	into := &e.rows
	if row.Cold {
		into = &e.failedStart
	}
	if *into == nil {
		*into = newTally(e.round, row)
	}
	(*into).addRow(row)
}

// addFingerprints takes each once, although a round may stand in several files.
func (l *Log) addFingerprints(round entryKey, taken []ledger.Fingerprint) {
	known := l.fingerprints[round]
	for _, each := range taken {
		if slices.ContainsFunc(known, func(other ledger.Fingerprint) bool { return reflect.DeepEqual(each, other) }) {
			continue
		}
		if l.fingerprints == nil {
			l.fingerprints = map[entryKey][]ledger.Fingerprint{}
		}
		l.fingerprints[round] = append(l.fingerprints[round], each)
	}
}

func newTally(round string, first *ledger.Row) *tally {
	t := &tally{Round: Round{
		ID: round, Model: strings.Clone(first.Model), MaxTokens: first.MaxTokens,
		PromptSHA: strings.Clone(first.PromptSHA), RequestSHA: strings.Clone(first.RequestSHA),
	}}
	t.UnderLoad = first.Load != nil
	t.describe(first.Labels, first.Versions)
	t.requests, t.figures = make([]request, 0, usualRuns), make([]float32, 0, usualRuns*figuresPerRequest)
	return t
}

func (t *tally) addRow(row *ledger.Row) {
	// Rows that ask for different things say nothing of the request as a whole.
	if t.PromptSHA != row.PromptSHA || t.RequestSHA != row.RequestSHA {
		t.PromptSHA, t.RequestSHA = "", ""
	}
	t.began(row.Time)
	id := [...]float64{float64(row.Run), float64(row.Attempt), float64(row.Time.UnixMicro()), row.TTFT.Value, row.Total.Value}
	t.add(uint32(maphash.Comparable(requestSeed, id)), row.Sample(), row.Stages)
}

// AddAccepted takes rounds of a baseline.
func (l *Log) AddAccepted(tag, probe string, rounds []gate.Round) {
	for _, round := range rounds {
		t := &tally{Round: Round{
			ID: round.ID, Model: round.Model, MaxTokens: round.Request.MaxTokens,
			PromptSHA: round.Request.PromptSHA, RequestSHA: round.Request.RequestSHA,
		}}
		t.UnderLoad, t.Fingerprints = round.UnderLoad(), round.Fingerprints
		t.began(round.Time)
		t.describe(nil, round.Versions)
		for _, sample := range round.BothAttempts() {
			t.add(0, sample, round.Stages)
		}
		l.entry(entryKey{tag, probe, round.ID}).accepted = t
	}
}

func (l *Log) addBaseline(file *baseline.File) {
	for _, tag := range file.Tags() {
		for _, probe := range file.Probes(tag) {
			l.AddAccepted(tag, probe, file.Rounds(tag, probe))
		}
	}
}

// join takes over the rounds of another log.
func (l *Log) join(other *Log) {
	for _, theirs := range other.entries {
		ours := l.entry(theirs.entryKey)
		if ours.rows != nil && theirs.rows != nil {
			ours.rows.join(theirs.rows)
		}
		ours.rows, ours.failedStart = cmp.Or(ours.rows, theirs.rows), cmp.Or(ours.failedStart, theirs.failedStart)
		ours.accepted, ours.kept = cmp.Or(ours.accepted, theirs.accepted), cmp.Or(theirs.kept, ours.kept)
	}
	for round, taken := range other.fingerprints {
		l.addFingerprints(round, taken)
	}
	l.sweeps, l.notes = l.sweeps+other.sweeps, append(l.notes, other.notes...)
}

// sum prefers the branch's line, which alone has the verdict, and then the rows, which have the labels.
func (l *Log) sum(e *entry) Kept {
	if e.kept != nil {
		return *e.kept
	}
	round := cmp.Or(e.rows, e.accepted, e.failedStart).sum()
	if e.rows != nil {
		for _, each := range l.fingerprints[entryKey{tag: e.tag, round: e.round}] {
			if each.IsOf(e.probe, ledger.ArmHead) {
				round.Fingerprints = append(round.Fingerprints, each.Fingerprint)
			}
		}
	}
	if named, isTime := textfile.ParseTime(round.ID); isTime && round.Time.IsZero() {
		round.Time = named
	}
	return Kept{V: version, Name: Name{Tag: e.tag, Probe: e.probe}, Round: round}
}

// Rounds sums up the log's rounds, in the order in which they came.
func (l *Log) Rounds() []Kept {
	rounds := make([]Kept, len(l.entries))
	sideBySide(len(rounds), func(i int) { rounds[i] = l.sum(l.entries[i]) })
	return rounds
}
