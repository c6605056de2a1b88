package metric

// A Failure says what became of a request.
type Failure string

// Each request ends in one of these ways.
const (
	NoFailure Failure = ""
	Failed    Failure = "failed"
	// TimedOut means that the client, or a gateway on its behalf, gave up waiting.
	TimedOut Failure = "timeout"
	// RateLimited means that the server turned the request away for the caller's quota. One that is overloaded has Failed.
	RateLimited Failure = "rate_limited"
	// KeyRefused is our own trouble, and says nothing of the endpoint.
	KeyRefused Failure = "key_refused"
	// NotTakenUp means that the server never began on the request, or that we cut it off. It is no sample.
	NotTakenUp Failure = "not_taken_up"
)

// Terms are the conditions under which a request was sent and is judged.
type Terms struct {
	// RateLimitsFail is the suite's rate_limits = "fail".
	RateLimitsFail bool
	// UnderLoad is set in a load test, where turning requests away is how a server gives out.
	UnderLoad bool
}

// Counts reports whether the failure is held against the endpoint.
func (f Failure) Counts(terms Terms) bool {
	switch f {
	case NoFailure, KeyRefused, NotTakenUp:
		return false
	case RateLimited:
		return terms.RateLimitsFail || terms.UnderLoad
	}
	return true
}

// RankTimeouts returns the figure that a timeout counts as, given the time that it waited. That is no less than
// the slowest of the answers, and over the bound, which may be 0: left out, timeouts would improve a percentile.
func RankTimeouts(answers []float64, bound float64) func(waited float64) float64 {
	const justOver = 1.001
	slowest := bound * justOver
	for _, answer := range answers {
		slowest = max(slowest, answer)
	}
	return func(waited float64) float64 { return max(waited, slowest) }
}
