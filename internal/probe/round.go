package probe

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/pause"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// A Plan says what one attempt of a round sends.
type Plan struct {
	RoundID, Tag string
	// Runs counts the warm runs of each probe; run 0 comes before them.
	Runs int
	// Attempt is ledger.ConfirmationAttempt on a re-run, else 0.
	Attempt int
	Probes  []suite.Probe
	// Base is nil unless the round is paired.
	Head, Base       *Client
	Labels, Versions map[string]string
	// NeedsEveryProbe stops the round at a probe whose run 0 keeps failing in any way.
	// A check leaves it unset, since to the gate such a probe is a regression.
	NeedsEveryProbe bool
	// Seed fixes the order of the requests. Zero takes the time, so that a test on a fake clock needs none.
	Seed uint64
	// Explain, if set, is told why each failed row failed, after the row is emitted.
	Explain func(row ledger.Row, why string)
	// Note, if set, is told of what changed in the way that the round measures.
	Note func(sentence string)
	// Done, if set, is asked before each run whether its probe has had enough.
	Done func(probe string) bool
}

type round struct {
	Plan
	emit   func(ledger.Row) error
	arms   []*arm
	random *rand.Rand
	// abandoned holds, by probe, why it was given up.
	abandoned map[string]error
}

// RunRound sends one request at a time and emits a row for each as it ends. It returns
// a *StopError when the endpoint cannot be measured, the context's error when
// that ends the round, and otherwise the first error of emit.
func RunRound(ctx context.Context, plan Plan, emit func(ledger.Row) error) error {
	r := &round{Plan: plan, emit: emit, arms: []*arm{{client: plan.Head}}, abandoned: map[string]error{}}
	r.random = rand.New(rand.NewPCG(cmp.Or(plan.Seed, uint64(time.Now().UnixNano())), 0))
	if plan.Base != nil {
		r.arms = []*arm{{client: plan.Base, name: ledger.ArmBase}, {client: plan.Head, name: ledger.ArmHead}}
	}
	for _, arm := range r.arms {
		arm.needsEveryProbe, arm.timeouts = plan.NeedsEveryProbe, map[string]int{}
		arm.client.control.spareDue = r.random.Float64()
		if plan.Done != nil {
			arm.moreTimeouts = 3 * (len(plan.Probes) - 1)
		}
		for _, probe := range plan.Probes {
			if err := arm.client.Check(arm.request(probe)); err != nil {
				return err
			}
		}
	}
	for _, step := range r.steps() {
		if err := r.take(ctx, step); err != nil {
			return err
		}
	}
	return r.end()
}

func (r *round) end() error {
	for _, probe := range r.Probes {
		if err := r.abandoned[probe.Name]; err != nil {
			return err
		}
	}
	for _, arm := range r.arms {
		if err := arm.end(); err != nil {
			return err
		}
	}
	return nil
}

// take sends one step, unless its probe is over. A probe that hangs while others answer is
// given up alone, so that they can still be judged.
func (r *round) take(ctx context.Context, step step) error {
	name := step.probe.Name
	if r.isOver(name) {
		return nil
	}
	for _, arm := range step.arms {
		if err := r.runOnce(ctx, arm, arm.request(*step.probe).ForRun(step.run), step.run); err != nil {
			return err
		}
		r.abandoned[name] = cmp.Or(r.abandoned[name], arm.hangs())
	}
	if step.run == 1 && r.Base != nil && r.abandoned[name] == nil {
		r.abandoned[name] = r.lostRoute(*step.probe)
	}
	if r.NeedsEveryProbe {
		return r.abandoned[name]
	}
	return nil
}

func (r *round) isOver(probe string) bool {
	return r.abandoned[probe] != nil || r.Done != nil && r.Done(probe)
}

// runOnce sends one run, and again for as long as the arm says that a retry can help.
func (r *round) runOnce(ctx context.Context, arm *arm, probe suite.Probe, run int) error {
	mayBeEvicted := run == 1 && probe.Cache == suite.CacheReuse && arm.probe != probe.Name
	arm.begin(probe.Name, run)
	for arm.client.pacer.wait(ctx) == nil {
		reconnects := run > 0 && arm.client.control.lostConnection
		row, failure := r.send(ctx, arm.client, probe)
		// The request was cold once more if other probes have run since this
		// one filled the cache, or if the control has cost it its connection.
		if mayBeEvicted && missedCache(row) || reconnects && row.OK && !row.ConnReused.Value {
			mayBeEvicted = false
			if err := r.keep(row, nil, arm, 0); err != nil {
				return err
			}
			continue
		}
		if failure != nil && failure.cause == causeStale {
			if err := r.tryNewConnections(ctx, arm, probe, failure); err != nil {
				return err
			}
		}
		if arm.resends(failure) {
			row.Error = ledger.ErrorResent
			if err := r.keep(row, nil, arm, run); err != nil {
				return err
			}
			continue
		}
		retry, wait, stop := arm.observe(failure)
		if err := r.keep(row, failure, arm, run); err != nil || !retry {
			return cmp.Or(err, ctx.Err(), stop)
		}
		_ = pause.For(ctx, wait) // The loop sees the same error.
	}
	return ctx.Err()
}

// send makes one timed request, and then its control.
func (r *round) send(ctx context.Context, client *Client, probe suite.Probe) (ledger.Row, *Failure) {
	client.control.lostConnection = false
	row, failure := client.Send(ctx, probe)
	if note := client.sendControl(ctx, &row); note != "" && r.Note != nil {
		r.Note(note)
	}
	return row, failure
}

// missedCache takes a miss for granted on Ollama, which gives no count and often keeps just one prompt.
func missedCache(row ledger.Row) bool {
	if !row.CachedTokens.Known {
		return row.ModelDigest != ""
	}
	return row.OK && row.CachedTokens.Value < row.InputTokens.Value/2
}

func (r *round) keep(row ledger.Row, failure *Failure, arm *arm, run int) error {
	r.place(&row, arm.name, run)
	err := r.emit(row)
	if err == nil && failure != nil && r.Explain != nil {
		r.Explain(row, failure.String())
	}
	return err
}

func (r *round) place(row *ledger.Row, arm ledger.Arm, run int) {
	row.Round, row.Tag, row.Time = r.RoundID, cmp.Or(r.Tag, ledger.DefaultTag), row.Time.UTC()
	row.Run, row.Cold, row.Arm, row.Attempt = run, run == 0, arm, r.Attempt
	row.PlannedRuns, row.PlannedProbes = r.Runs, len(r.Probes)
	row.Versions = r.Versions
	row.AddLabels(r.Labels)
}
