package ledger

import (
	"net/http"

	"github.com/tokenlag/tokenlag/internal/metric"
)

// statusOverloaded is Anthropic's counterpart of 429.
const statusOverloaded = 529

// Failure says what became of the request.
func (r *Row) Failure() metric.Failure {
	switch {
	case r.OK:
		return metric.NoFailure
	case r.Error == ErrorCanceled, r.Error == ErrorResent:
		return metric.NotTakenUp
	case r.Error == ErrorRateLimited, r.Status == http.StatusTooManyRequests, r.Status == statusOverloaded:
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
