package upstream

import (
	"context"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
)

// An alarm waits for the deadlines of one answer, and fails once the caller has left.
type alarm func(deadline time.Time) error

// plainAlarm also works on a test's fake clock.
func plainAlarm(ctx context.Context) (wait alarm, release func()) {
	return func(deadline time.Time) error { return pause.Until(ctx, deadline) }, func() {}
}
