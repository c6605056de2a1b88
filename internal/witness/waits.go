package witness

import (
	"time"

	"github.com/tokenlag/tokenlag/internal/upstream"
)

// slack allows for the rounding of a row's times.
const slack = time.Microsecond

// waits says how long what was shown at a moment waited for each of the calls. It goes back from that moment: to the call that last
// gave the app something, from its start to the call that had last ended by then, and so on. All others ran beside these, or after them.
//
// A stream gives the app what it needs with its first text, so an app that holds the text back does that in its own time.
func waits(calls []upstream.Call, shown time.Time, isText bool) []time.Duration {
	waited := make([]time.Duration, len(calls))
	gave := func(call upstream.Call) time.Time {
		switch {
		case isText && !call.FirstText.IsZero():
			return call.FirstText
		case !isText && !call.First.IsZero():
			return call.First
		}
		return call.End
	}
	before := shown.Add(slack)
	for rest := calls; ; {
		last := latest(rest, gave, before)
		if last < 0 {
			return waited
		}
		waited[last] = gave(calls[last]).Sub(calls[last].Start)
		rest, before = calls[:last], calls[last].Start
		gave = func(call upstream.Call) time.Time { return call.End }
	}
}

// latest returns the place of the call whose moment is the last up to a bound, or -1. A zero moment has not come yet.
func latest(calls []upstream.Call, moment func(upstream.Call) time.Time, bound time.Time) int {
	found := -1
	for i, call := range calls {
		at := moment(call)
		if !at.IsZero() && !at.After(bound) && (found < 0 || !at.Before(moment(calls[found]))) {
			found = i
		}
	}
	return found
}
