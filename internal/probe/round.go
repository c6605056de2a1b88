package probe

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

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
	// Seed fixes the order within pairs. Zero picks one at random.
	Seed uint64
	// Explain, if set, is told why each failed row failed, after the row is emitted.
	Explain func(row ledger.Row, why string)
}

type round struct {
	Plan
	emit   func(ledger.Row) error
	arms   []*arm
	random *rand.Rand
}

// RunRound sends one request at a time and emits a row for each as it ends. It returns
// a *StopError when the endpoint cannot be measured, the context's error when
// that ends the round, and otherwise the first error of emit.
func RunRound(ctx context.Context, plan Plan, emit func(ledger.Row) error) error {
	r := &round{Plan: plan, emit: emit, arms: []*arm{{client: plan.Head}}}
	r.random = rand.New(rand.NewPCG(cmp.Or(plan.Seed, rand.Uint64()), 0))
	if plan.Base != nil {
		r.arms = []*arm{{client: plan.Base, name: ledger.ArmBase}, {client: plan.Head, name: ledger.ArmHead}}
	}
	for _, arm := range r.arms {
		for _, probe := range plan.Probes {
			if err := arm.client.Check(probe); err != nil {
				return err
			}
		}
	}
	for _, probe := range plan.Probes {
		if err := r.runProbe(ctx, probe); err != nil {
			return err
		}
	}
	for _, arm := range r.arms {
		if err := arm.neverAnswered(); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) runProbe(ctx context.Context, probe suite.Probe) error {
	for _, arm := range r.arms {
		arm.begin(probe.Name)
	}
	order := slices.Clone(r.arms)
	for run := range r.Runs + 1 {
		// Runs 1 and 2, 3 and 4 and so on hold one pair in each order, so that the
		// arms stay balanced against a drift, and wherever the round stops.
		if run%2 == 0 || r.random.IntN(2) == 0 {
			slices.Reverse(order)
		}
		for _, arm := range order {
			if err := r.runOnce(ctx, arm, probe, run); err != nil {
				return err
			}
		}
	}
	return nil
}

// runOnce sends one run, and again for as long as the arm says that a retry can help.
func (r *round) runOnce(ctx context.Context, arm *arm, probe suite.Probe, run int) error {
	for ctx.Err() == nil {
		row, failure := arm.client.Send(ctx, probe)
		r.place(&row, arm.name, run)
		if err := r.emit(row); err != nil {
			return err
		}
		if failure != nil && r.Explain != nil {
			r.Explain(row, failure.String())
		}
		if failure != nil && failure.cause == causeCanceled {
			break
		}
		retry, wait, err := arm.observe(failure)
		if !retry {
			return err
		}
		if err := pause.For(ctx, wait); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *round) place(row *ledger.Row, arm ledger.Arm, run int) {
	row.Round, row.Tag, row.Time = r.RoundID, cmp.Or(r.Tag, ledger.DefaultTag), row.Time.UTC()
	row.Run, row.Cold, row.Arm, row.Attempt = run, run == 0, arm, r.Attempt
	row.PlannedRuns, row.PlannedProbes = r.Runs, len(r.Probes)
	row.Versions = r.Versions
	row.AddLabels(r.Labels)
}
