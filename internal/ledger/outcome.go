package ledger

import "net/http"

// statusOverloaded is Anthropic's counterpart of 429.
const statusOverloaded = 529

// RateLimited reports whether the server turned the request away for its rate or its load.
func (r *Row) RateLimited() bool {
	return !r.OK && (r.Error == ErrorRateLimited || r.Status == http.StatusTooManyRequests || r.Status == statusOverloaded)
}

// TimedOut reports whether the client, or a gateway on its behalf, gave up waiting.
func (r *Row) TimedOut() bool {
	return !r.OK && (r.Error == ErrorTimeout || r.Error == ErrorIdle || r.Status == http.StatusGatewayTimeout)
}

// TakenUp reports whether the server took the request up, and it was left to run to its end.
func (r *Row) TakenUp() bool { return r.Error != ErrorCanceled && r.Error != ErrorResent }
