package loadtest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Runner connects a test to the endpoint, the ledger and the user.
type Runner struct {
	Send Sender
	// Write is given each row as its request ends, one at a time.
	Write func(ledger.Row) error
	// StepEnded is told of each step of a sweep.
	StepEnded func(Step)
}

// A run is one test under way.
type run struct {
	Runner
	plan  *Plan
	round string
	purse *purse
	// probes are the plan's, each with its prompts. Prepared for each request, a long one would add to the dispatch lag.
	probes [][]*probe.Prepared
	// abort ends the test when a row cannot be written.
	abort context.CancelFunc
	// steps and scheduled count the steps begun, and their requests over all shards.
	steps, scheduled int
	open             atomic.Int64
	// answerTime is how long the longest cold run took.
	answerTime time.Duration

	mu        sync.Mutex
	collector Collector
	writeErr  error
}

// Run carries out a plan that has passed its Check. When ctx ends, it cancels the
// open requests and returns the result so far.
func (runner Runner) Run(ctx context.Context, plan *Plan) (Result, error) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	r := &run{Runner: runner, plan: plan, round: plan.roundID(), purse: newPurse(plan), abort: abort}
	for _, one := range plan.Probes {
		r.probes = append(r.probes, prepare(one))
	}
	if err := r.warmUp(ctx); err != nil {
		return Result{}, err
	}
	var limit Limit
	switch {
	case pause.Until(ctx, plan.StartAt) != nil:
	case plan.Sweep:
		limit = r.sweep(ctx)
	case plan.Concurrency > 0:
		limit = r.closedLoop(ctx)
	default:
		r.openLoop(ctx, plan.Rate, "")
	}
	if r.writeErr != nil {
		return Result{}, r.writeErr
	}
	result := r.result()
	if len(result.Steps) == 0 {
		return Result{}, errors.New("interrupted before any load was sent")
	}
	result.Stopped = limit
	if ctx.Err() != nil {
		result.Stopped = LimitInterrupt
	}
	if plan.Shard.count() > 1 {
		// A shard never sees the others' rows, and does not lack them.
		result.Shard = fmt.Sprintf("%d/%d", plan.Shard.Number, plan.Shard.Of)
		result.Incomplete = ""
		if ctx.Err() != nil {
			result.Incomplete = "shard " + result.Shard + " stopped early"
		}
		result.Steps[0].Incomplete = result.Incomplete
	}
	return result, nil
}

func prepare(one suite.Probe) []*probe.Prepared {
	prompts := make([]*probe.Prepared, one.Prompts())
	for i := range prompts {
		prompts[i] = probe.Prepare(one.ForRun(i + 1))
	}
	return prompts
}

// warmUp sends each probe's cold run, so that a wrong key, URL or model costs one request.
func (r *run) warmUp(ctx context.Context) error {
	for _, prompts := range r.probes {
		if err := r.sendCold(ctx, prompts[0]); err != nil {
			return fmt.Errorf("no load was sent: %w", err)
		}
	}
	return r.plan.checkNotLate()
}

func (r *run) sendCold(ctx context.Context, one *probe.Prepared) error {
	const maxAdaptations = 8
	load := r.describeOpening()
	record := func(row *ledger.Row) {
		row.Run, row.Cold, row.Load = r.plan.Shard.first(), true, new(load)
		r.record(row)
	}
	for try := 0; ctx.Err() == nil; try++ {
		row, err := r.Send.deliver(ctx, one, record)
		record(row)
		r.answerTime = max(r.answerTime, time.Duration(row.Total.Value*float64(time.Millisecond)))
		if !errors.Is(err, errAdapted) || try == maxAdaptations {
			return err
		}
	}
	return nil
}

// describeOpening returns the load of the first step, which the cold runs before it share.
func (r *run) describeOpening() ledger.Load {
	if r.plan.Sweep {
		return r.describe(r.plan.firstRate(), ledger.SweepSearch)
	}
	return r.describe(r.plan.Rate, "")
}

// describe returns what the rows of the current step have in common.
func (r *run) describe(rate float64, sweep string) ledger.Load {
	load := ledger.Load{
		Step: r.steps, Sweep: sweep, Rate: rate, Concurrency: r.plan.Concurrency,
		Duration: millis(r.plan.Duration), LoadTargets: r.plan.Targets(),
	}
	if !r.plan.Sweep {
		load.Headroom = 0
	}
	if rate > 0 {
		load.Arrivals = r.plan.Arrivals
	}
	if load.Arrivals == suite.ArrivalsBurst {
		load.Burst = r.plan.Burst
	}
	if r.plan.Shard.count() > 1 {
		load.Shard, load.Shards = r.plan.Shard.Number, r.plan.Shard.Of
	}
	return load
}

// openLoop sends each request when it is due, whatever became of the others, and waits for them all.
func (r *run) openLoop(ctx context.Context, rate float64, sweep string) {
	r.steps++
	count := r.plan.requestsAt(rate)
	load := r.describe(rate, sweep)
	load.Planned = r.plan.Shard.part(count)
	var requests sync.WaitGroup
	arrivals, first := r.plan.arrivals(rate), r.scheduled
	start := time.Now()
	for i, due := range arrivals {
		if !r.plan.Shard.owns(i) {
			continue
		}
		if pause.Until(ctx, start.Add(due)) != nil {
			break
		}
		requests.Go(func() { r.record(r.send(ctx, first+i, &load, start, due)) })
	}
	requests.Wait()
	r.scheduled += count
}

// send makes the test's index-th warm request, which was due that long after start.
func (r *run) send(ctx context.Context, index int, step *ledger.Load, start time.Time, due time.Duration) *ledger.Row {
	open := int(r.open.Add(1))
	place := func(row *ledger.Row) {
		row.Run, row.Load = r.plan.runOf(index), new(*step)
		row.Load.Open = open
	}
	prompts := r.probes[r.purse.mix.pick(index)]
	// Under load, a refusal is a finding and no reason to stop.
	row, _ := r.Send.deliver(ctx, prompts[index%len(prompts)], func(resent *ledger.Row) {
		place(resent)
		r.record(resent)
	})
	r.open.Add(-1)
	place(row)
	row.Load.Due, row.Load.Lag = millis(due), millis(max(0, row.Time.Sub(start)-due))
	return row
}

func (r *run) record(row *ledger.Row) {
	row.Round, row.Tag, row.Versions = r.round, r.plan.Tag, r.plan.Versions
	row.AddLabels(r.plan.Labels)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.collector.Add(row)
	row.Attempt = r.plan.Attempt // Only now, since a collector passes over a second attempt.
	if r.writeErr != nil {
		return
	}
	if r.writeErr = r.Write(*row); r.writeErr != nil {
		r.abort()
	}
}

// result may be called only while no request is open.
func (r *run) result() Result {
	if results := r.collector.Results(); len(results) > 0 {
		return results[0]
	}
	return Result{}
}
