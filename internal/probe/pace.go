package probe

import (
	"context"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
)

// A pacer spaces the requests of a round.
type pacer struct {
	spacing time.Duration
	next    time.Time
}

// spacing is the time between requests at that rate, and 0 for no rate.
func spacing(perMinute float64) time.Duration {
	// Without a margin, the network's jitter would put one request too many into some minutes.
	const margin = 1.01
	if perMinute == 0 {
		return 0
	}
	return time.Duration(margin * float64(time.Minute) / perMinute)
}

func (p *pacer) wait(ctx context.Context) error { return p.waitFor(ctx, 1) }

// waitFor is wait for so many requests at once.
func (p *pacer) waitFor(ctx context.Context, requests int) error {
	err := pause.Until(ctx, p.next)
	p.next = time.Now().Add(time.Duration(requests) * p.spacing)
	return err
}
