package metric

// How a check and the history allow for the control, a request that reaches no model and so times the path alone.
const (
	// LeastOwnShare is the least part of the wait, and of its drift, that is left to the server, however long the path.
	LeastOwnShare = 0.3
	// MostTrips bounds the control's round trips that one request is taken to pay.
	MostTrips = 6
	// Sharper is the share of TTFT's noise that may remain for the control to be worth a second test.
	Sharper = 0.8
	// OtherRoute is the share of its time below which a control no longer takes the same route.
	OtherRoute = 0.6
	// GoodPart is how much of a loss one side must show to be named for it.
	GoodPart = 0.4
)
