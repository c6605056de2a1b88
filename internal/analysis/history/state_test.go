package history

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

func TestTheStateIsTheGravestThingThatStillHolds(t *testing.T) {
	for name, c := range map[string]struct {
		nights fakeround.Nights
		want   Gravity
		since  string
	}{
		"too few rounds": {fakeround.Nights{Count: LeastRounds - 1}, Unknown, ""},
		"mended":         {fakeround.Nights{Script: between(10, 19, slower(1.5))}, Steady, "night-20"},
		"another model":  {fakeround.Nights{Script: between(21, 30, servedBy("model-b"))}, OtherModel, "night-21"},
		"a bad night":    {fakeround.Nights{Script: between(30, 30, slower(3))}, TroubledLately, "night-30"},
		"a bad night each week": {fakeround.Nights{Script: func(night int, r *fakeround.Round) {
			between(0, 0, slower(3))(night%7, r)
		}}, Unsteady, ""},
		"a step, and then another model": {fakeround.Nights{Script: func(night int, r *fakeround.Round) {
			between(10, 30, slower(1.5))(night, r)
			between(21, 30, servedBy("model-b"))(night, r)
		}}, SlowerForGood, "night-10"},
	} {
		s := seriesOf(c.nights.Rows())
		latest := s.Rounds[len(s.Rounds)-1].Time
		if got := s.State(latest); got.Gravity != c.want || got.Departure().Round != c.since || got.Ended {
			t.Errorf("%s: %+v since %q, want gravity %d since %q", name, got, got.Departure().Round, c.want, c.since)
		}
		if got := s.State(latest.Add(15 * day)); !got.Ended || got.Gravity != Unknown {
			t.Errorf("%s: %+v after 15 days without a round", name, got)
		}
	}
}
