// Package baseline keeps the accepted rounds that later rounds are compared with,
// by tag and probe, in a JSON file that is meant to be committed.
package baseline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/identity"
)

// The first rounds stay for good, so that slow creep cannot become the norm.
const (
	keepFirst  = gate.FirstRounds
	keepLatest = 15
)

// The reasons for which Add refuses a round. Tell them apart with errors.Is.
var (
	// ErrDuplicate means that there is nothing to do: the round is in the baseline,
	// or is older than all the latest rounds that it keeps.
	ErrDuplicate = errors.New("the round is already recorded")
	// ErrIncomplete means that the round stopped before all its requests were sent.
	ErrIncomplete = errors.New("the round is incomplete")
	// ErrTooFewRuns means fewer than gate.MinRuns answered requests.
	ErrTooFewRuns = errors.New("the round has too few good runs")
	// ErrReplayed means that a response cache gave some of the answers.
	ErrReplayed = errors.New("some answers came from a response cache, which must be turned off for these requests")
	// ErrGeneratorLimited means that a load test's own machine could not keep up with it.
	ErrGeneratorLimited = errors.New("the sending machine, not the server, was the limit")
	// ErrNoCapacity refuses a sweep that found nothing to compare a later one with.
	ErrNoCapacity = errors.New("the sweep met its target at no rate")
	// ErrRequestChanged means that the baseline's rounds asked for something else. Reset first.
	ErrRequestChanged = errors.New("the request has changed since the baseline was recorded")
	// ErrModelChanged means that a model answered which the baseline's rounds lack, by its ID or its fingerprint. Reset first.
	ErrModelChanged = errors.New("the served model has changed since the baseline was recorded")
)

// A File is a baseline. The zero value is an empty one. It is not safe for concurrent change.
type File struct {
	tags    map[string]map[string]*series
	unknown []member
}

// A series is the rounds of one probe at one tag, oldest first.
type series struct {
	rounds  []storedRound
	unknown []member
}

type storedRound struct {
	gate.Round
	// verbatim is the round's JSON if that has keys of a later release, which saving must keep.
	verbatim string
}

// A member is a key that this release does not know, with its JSON value.
type member struct{ key, value string }

// Tags returns the tags that have rounds, sorted.
func (f *File) Tags() []string { return slices.Sorted(maps.Keys(f.tags)) }

// Probes returns the probes that have rounds at a tag, sorted.
func (f *File) Probes(tag string) []string { return slices.Sorted(maps.Keys(f.tags[tag])) }

// Rounds returns a probe's rounds, oldest first, as gate.Probe takes them.
// They share their samples with the File, so leave those unchanged.
func (f *File) Rounds(tag, probe string) []gate.Round {
	var rounds []gate.Round
	if s := f.tags[tag][probe]; s != nil {
		for _, stored := range s.rounds {
			rounds = append(rounds, stored.Round)
		}
	}
	return rounds
}

// Add accepts a round. A probe keeps its first 5 rounds and its latest 15.
// After an error, such as one of those above, the File is as it was.
func (f *File) Add(tag, probe string, round gate.Round) error {
	return f.AddAs(tag, probe, round, nil)
}

// AddAs is Add with patterns that each stand for one model, as in gate.Policy.SameModel.
func (f *File) AddAs(tag, probe string, round gate.Round, sameModel []string) error {
	if !isName(tag) || !isName(probe) {
		return errors.New("a round needs a tag and a probe name, in UTF-8 and without white space around them")
	}
	s := f.tags[tag][probe]
	if s == nil {
		s = new(series)
	}
	if err := admit(round, f.Rounds(tag, probe), sameModel); err != nil {
		return err
	}
	place := s.placeFor(round)
	if place == keepFirst && len(s.rounds) >= keepFirst+keepLatest {
		return fmt.Errorf("%w, or later rounds have taken its place", ErrDuplicate)
	}
	round.Samples = slices.Clone(round.Samples)
	if round.Second != nil {
		round.Second = &gate.Round{Samples: slices.Clone(round.Second.Samples)}
	}
	if taken := len(round.Fingerprints); taken > 1 {
		// The first one differed, and must not come to pass for the usual.
		round.Fingerprints = []identity.Fingerprint{round.Fingerprints[taken-1]}
	}
	s.rounds = slices.Insert(s.rounds, place, storedRound{Round: round})
	if excess := len(s.rounds) - keepFirst - keepLatest; excess > 0 {
		s.rounds = slices.Delete(s.rounds, keepFirst, keepFirst+excess)
	}
	f.put(tag, probe, s)
	return nil
}

// isName holds for a name that reads back from the file as it is.
func isName(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && utf8.ValidString(text)
}

// placeFor keeps the latest rounds in order of time, and never moves the first ones.
func (s *series) placeFor(round gate.Round) int {
	place := len(s.rounds)
	for place > keepFirst && !round.Time.IsZero() && round.Time.Before(s.rounds[place-1].Time) {
		place--
	}
	return place
}

func (f *File) put(tag, probe string, s *series) {
	if f.tags == nil {
		f.tags = map[string]map[string]*series{}
	}
	if f.tags[tag] == nil {
		f.tags[tag] = map[string]*series{}
	}
	f.tags[tag][probe] = s
}

// Reset drops the rounds of the named probes at a tag or, if none is named, of the whole tag.
func (f *File) Reset(tag string, probes ...string) {
	for _, probe := range probes {
		delete(f.tags[tag], probe)
	}
	if len(probes) == 0 || len(f.tags[tag]) == 0 {
		delete(f.tags, tag)
	}
}
