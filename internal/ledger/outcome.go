package ledger

import (
	"net/http"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// statusOverloaded is how Anthropic says that it has no room, whatever the caller's quota.
const statusOverloaded = 529

// Failure says what became of the request.
func (r *Row) Failure() metric.Failure {
	switch {
	case r.OK:
		return metric.NoFailure
	case r.Error == ErrorCanceled, r.Error == ErrorResent:
		return metric.NotTakenUp
	case r.overloaded():
		return metric.Failed
	case r.Error == ErrorRateLimited, r.Status == http.StatusTooManyRequests:
		return metric.RateLimited
	case r.Status == http.StatusUnauthorized:
		return metric.KeyRefused
	case r.Error == ErrorTimeout, r.Error == ErrorIdle, r.Status == http.StatusGatewayTimeout:
		return metric.TimedOut
	}
	return metric.Failed
}

// RateLimited is short for a Failure of metric.RateLimited.
func (r *Row) RateLimited() bool { return r.Failure() == metric.RateLimited }

// TakenUp is short for any Failure but metric.NotTakenUp.
func (r *Row) TakenUp() bool { return r.Failure() != metric.NotTakenUp }

// TurnedAway reports whether the server had no room for the request, by a rate limit or for its load.
// Many clients send such a run again.
func (r *Row) TurnedAway() bool { return r.RateLimited() || r.overloaded() }

func (r *Row) overloaded() bool { return r.Error == ErrorOverloaded || r.Status == statusOverloaded }
