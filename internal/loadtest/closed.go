package loadtest

import (
	"context"
	"sync"
	"time"

	"github.com/tokenlag/tokenlag/internal/pause"
)

// A closedLoop hands requests to workers until its time or its purse runs out.
type closedLoop struct {
	*run
	start time.Time

	handOut       sync.Mutex
	sent, workers int
	limit         Limit
}

// closedLoop keeps a fixed number of requests open: each is due when the one before it ends.
func (r *run) closedLoop(ctx context.Context) Limit {
	r.steps++
	count := r.plan.Shard.part(r.plan.Concurrency)
	loop := &closedLoop{run: r, start: time.Now(), workers: count}
	// All workers have their first request before any takes a second.
	var firsts []int
	for range count {
		if index, more, _ := loop.take(ctx, 0); more {
			firsts = append(firsts, index)
		}
	}
	var workers sync.WaitGroup
	for _, index := range firsts {
		workers.Go(func() { loop.work(ctx, index) })
	}
	workers.Wait()
	return loop.limit
}

// mostOpening is the share of a test's duration over which its streams may open.
const mostOpening = 0.2

// opening is when one of the first requests is due. They are spread over the time of one answer, as users who are
// already under way would be: all at once, they would make a queue that sets the tail, and go on in waves.
func (c *closedLoop) opening(index int) time.Duration {
	spread := min(float64(c.answerTime), mostOpening*float64(c.plan.Duration))
	return time.Duration(spread * float64(index) / float64(c.plan.Concurrency))
}

func (c *closedLoop) work(ctx context.Context, index int) {
	step := new(c.describe(0, ""))
	due := c.opening(index)
	if pause.Until(ctx, c.start.Add(due)) != nil {
		return
	}
	for more := true; more; {
		row := c.send(ctx, index, step, c.start, due)
		due = time.Since(c.start)
		index, more, row.Load.Planned = c.take(ctx, due)
		c.record(row)
	}
}

// take gives a worker its next request, or retires it. The last to retire from
// a test that ran to its end learns how many rows the shard has in all.
func (c *closedLoop) take(ctx context.Context, elapsed time.Duration) (index int, more bool, total int) {
	c.handOut.Lock()
	defer c.handOut.Unlock()
	index = c.plan.Shard.first() + c.sent*c.plan.Shard.count()
	if ctx.Err() == nil && elapsed < c.plan.Duration {
		if c.limit = c.purse.reserve(index + 1); c.limit == "" {
			c.sent++
			return index, true, 0
		}
	}
	c.workers--
	if c.workers == 0 && ctx.Err() == nil {
		total = c.sent
	}
	return 0, false, total
}
