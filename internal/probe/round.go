package probe

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/tokenlag/tokenlag/internal/ledger"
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
	Block   Block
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

// RunRound sends one run at a time and emits a row for each as it ends. It returns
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
	for _, step := range r.inBlock(r.steps()) {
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
	if r.Block.Number > 1 {
		return nil // The side has answered before, so its failures are for the gate to judge.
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
		probe := arm.request(*step.probe).ForRun(step.run)
		turns := probe.TurnCount()
		if step.probe.TurnCount() == 1 {
			turns = 1 // An old request's later turns would have nothing to be compared with.
		}
		if err := r.runOnce(ctx, arm, probe, step.run, turns); err != nil {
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
	if r.Base != nil {
		row.Block = r.Block.Number
	}
	row.AddLabels(r.Labels)
}
