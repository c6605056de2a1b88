package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

const (
	maxAttempts  = 5
	firstBackoff = 500 * time.Millisecond
	// unstatedLimitWait is what GitHub asks for when a rate limit names no time.
	unstatedLimitWait = time.Minute
)

type retrier struct {
	sleep   func(context.Context, time.Duration) error
	allowed *allowance
}

// retry runs an operation again after a server's fault or a rate limit.
//
// It repeats whole operations, not requests. A POST that got a 502 may have
// taken effect, so an operation looks for what it would create first.
func (r *retrier) retry(ctx context.Context, operation func() error) error {
	for attempt := 1; ; attempt++ {
		err := operation()
		wait, limited := rateLimitWait(err)
		if !limited && !transient(err) {
			return err
		}
		wait = max(wait, firstBackoff<<(attempt-1))
		if attempt == maxAttempts || !r.allowed.pausesFor(ctx, err, wait) || r.sleep(ctx, wait) != nil {
			return err
		}
	}
}

func transient(err error) bool {
	if _, unanswered := errors.AsType[*url.Error](err); unanswered {
		return !errors.Is(err, errRedirect) && !errors.Is(err, errTooLarge)
	}
	code := status(err)
	return code >= http.StatusInternalServerError && code != http.StatusNotImplemented
}

// rateLimitWait reports whether an error is a rate limit, and how long that lasts.
func rateLimitWait(err error) (wait time.Duration, limited bool) {
	code, header := answerOf(err)
	if code != http.StatusForbidden && code != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	// go-github raises these two also by itself, without headers, while a limit it has seen lasts.
	if primary, ok := errors.AsType[*gh.RateLimitError](err); ok && !primary.Rate.Reset.IsZero() {
		return time.Until(primary.Rate.Reset.Time), true
	}
	if secondary, ok := errors.AsType[*gh.AbuseRateLimitError](err); ok && len(header) == 0 {
		return secondary.GetRetryAfter(), true
	}
	spent := header.Get("X-RateLimit-Remaining") == "0"
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); spent && err == nil {
		return time.Until(time.Unix(reset, 0)), true
	}
	if spent || code == http.StatusTooManyRequests || strings.Contains(err.Error(), "rate limit") {
		return unstatedLimitWait, true
	}
	return 0, false
}
