package history

import (
	"slices"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// LeastRounds makes a level on each side of a step.
const LeastRounds = 2 * stats.Lasting

// A Gravity says how much a probe needs a person.
type Gravity int

// The gravities, the least first.
const (
	Unknown Gravity = iota
	Steady
	Unsteady
	OtherModel
	TroubledLately
	SlowerForGood
)

// A State is how a probe stands after its latest round.
type State struct {
	Gravity Gravity
	// At most one of these is what the state goes back to. The first two point into the series.
	Change                *Change
	Incident              *Incident
	NoAnswer, FailedCheck bool
	// Ended marks a probe that is no longer run, so that nothing of it is still the case.
	Ended bool
}

// Departure is that of the state's change or incident. It is zero without either.
func (s State) Departure() Departure {
	switch {
	case s.Change != nil:
		return s.Change.Departure
	case s.Incident != nil:
		return s.Incident.Departure
	}
	return Departure{}
}

// State returns the gravest thing that still holds, and of equals the latest. latest is the time of any probe's latest round.
func (s Series) State(latest time.Time) State {
	var state State
	if len(s.Rounds) >= LeastRounds {
		state.Gravity = Steady
	}
	consider := func(other State) {
		later := other.Gravity == Steady || other.Departure().Time.After(state.Departure().Time)
		if other.Gravity > state.Gravity || other.Gravity == state.Gravity && later {
			state = other
		}
	}
	for i, change := range s.Changes {
		consider(State{Gravity: change.gravity(), Change: &s.Changes[i]})
	}
	for i, incident := range s.Incidents {
		if incident.Ongoing {
			consider(State{Gravity: TroubledLately, Incident: &s.Incidents[i]})
		}
	}
	// A few bad nights happen anywhere.
	if troubled, of := s.Troubled(); troubled >= stats.Lasting && 10*troubled > of {
		consider(State{Gravity: Unsteady})
	}
	last := s.Rounds[len(s.Rounds)-1]
	switch {
	case last.Answered == 0:
		consider(State{Gravity: TroubledLately, NoAnswer: true})
	case last.Verdict == gate.Regression:
		// A check knows its baseline, and so can fail where these rounds show no step.
		consider(State{Gravity: TroubledLately, FailedCheck: true})
	}
	if s.Timed() && latest.Sub(last.Time) > max(4*s.Spacing(), 14*day) {
		state.Gravity, state.Ended = Unknown, true
	}
	return state
}

// Troubled counts the rounds with an incident among the latest, of which it looks at a month's worth.
func (s Series) Troubled() (troubled, of int) {
	const lately = 30
	of = min(len(s.Rounds), lately)
	bad := map[int]bool{}
	for _, incident := range s.Incidents {
		for at := max(incident.At, len(s.Rounds)-of); at < incident.At+incident.Rounds; at++ {
			bad[at] = true
		}
	}
	return len(bad), of
}

func (c Change) gravity() Gravity {
	switch {
	case !c.Standing:
		return Steady
	case c.Metric == Model:
		return OtherModel
	}
	return SlowerForGood
}

// Spacing is the usual time from one round to the next, or 0 without times.
func (s Series) Spacing() time.Duration {
	if len(s.Rounds) < 2 || !s.Timed() {
		return 0
	}
	spacings := make([]time.Duration, len(s.Rounds)-1)
	for i := range spacings {
		spacings[i] = s.Rounds[i+1].Time.Sub(s.Rounds[i].Time)
	}
	slices.Sort(spacings)
	return spacings[(len(spacings)-1)/2]
}
