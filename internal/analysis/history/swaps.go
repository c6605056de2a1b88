package history

import (
	"reflect"
	"slices"

	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// usualFingerprints is how many earlier fingerprints a round's is set against.
const usualFingerprints = 10

// followSwaps dates each time that other weights came to answer under the same ID. It follows the
// changes of name, and leaves to them a round in which a name or a digest changed too.
func (s *Series) followSwaps() {
	var taken []int
	for at, round := range s.Rounds {
		if len(round.Fingerprints) > 0 {
			taken = append(taken, at)
		}
	}
	var usual []identity.Fingerprint
	for i, at := range taken {
		round := s.Rounds[at]
		// Of two, the second is the one that counted.
		own := round.Fingerprints[min(1, len(round.Fingerprints)-1)]
		swap := swapIn(round, usual)
		if swap == nil {
			usual = append(usual[max(len(usual)+1-usualFingerprints, 0):], own)
			continue
		}
		ahead := taken[i:min(i+stats.Lasting, len(taken))]
		backToUsual := func(later int) bool { return swapIn(s.Rounds[later], usual) == nil }
		lasts := len(ahead) == stats.Lasting && !slices.ContainsFunc(ahead, backToUsual)
		if lasts {
			usual = []identity.Fingerprint{own}
		}
		d := s.departure(at, Model, 0, 0)
		d.From, d.To, d.Swap = []string{swap.Model}, []string{swap.Model}, swap
		switch {
		case s.toldOfModel(at):
		case lasts:
			s.Changes = append(s.Changes, Change{Departure: d})
		default:
			s.addModelIncident(d)
		}
	}
}

// swapIn compares as the gate does. A server that gives the same fingerprint every night costs no comparison.
func swapIn(round Round, usual []identity.Fingerprint) *identity.Swap {
	if reflect.DeepEqual(round.Fingerprints, usual[max(len(usual)-1, 0):]) {
		return nil
	}
	return identity.Rule{}.Compare(usual, round.Fingerprints).Swap
}

// toldOfModel reports whether a change or an incident already says that another model answered in a round.
func (s *Series) toldOfModel(at int) bool {
	return slices.ContainsFunc(s.Changes, func(c Change) bool { return c.At == at }) ||
		slices.ContainsFunc(s.Incidents, func(i Incident) bool { return i.At <= at && at < i.At+i.Rounds })
}
