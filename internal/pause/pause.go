// Package pause waits without outliving a context.
package pause

import (
	"context"
	"time"
)

// For waits that long, and returns the context's error if that has ended by then.
func For(ctx context.Context, wait time.Duration) error {
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Until is For with a deadline.
func Until(ctx context.Context, deadline time.Time) error { return For(ctx, time.Until(deadline)) }
