package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/suite"
)

// fewestBlocks is what a short round, or a load, is cut into. It is even, so that each side goes first equally often.
const fewestBlocks = 6

// orderOf alternates which side goes first, so that a machine that drifts favours neither.
func orderOf(block int) []ledger.Arm {
	if block%2 == 1 {
		return []ledger.Arm{ledger.ArmBase, ledger.ArmHead}
	}
	return []ledger.Arm{ledger.ArmHead, ledger.ArmBase}
}

// turnTo stops whichever side runs, and starts this one anew, with new clients.
func (r *round) turnTo(ctx context.Context, side ledger.Arm) error {
	if death := r.sides.Died(ctx); death != nil {
		return death
	}
	r.plan.Close()
	fresh, err := probe.NewPlan(r.Settings, r.ClientOptions...)
	if err != nil {
		return err
	}
	r.plan.Renew(side, fresh)
	err = r.sides.StartOnly(ctx, side)
	if len(r.rows) == 0 {
		return notStarted(err)
	}
	return err
}

// run sends a plan at once, or in blocks where the sides take turns. It sends no block once every probe is done.
func (s *runs) run(ctx context.Context, plan probe.SuitePlan, emit func(ledger.Row) error) error {
	if !s.Settings.TakesTurns() {
		return probe.Run(ctx, plan, emit)
	}
	most := 0
	for _, part := range plan.Parts() {
		most = max(most, part.Runs)
	}
	size := min(max(most/fewestBlocks, 1), gate.BlockRuns)
	for number := 1; ; number++ {
		hasRuns := func(p suite.Probe) bool {
			return (number-1)*size < plan.RunsOf(p) && (plan.Done == nil || !plan.Done(p.Name))
		}
		if !slices.ContainsFunc(plan.Probes, hasRuns) {
			return nil
		}
		for _, side := range orderOf(number) {
			if err := s.startBlock(ctx, number, side); err != nil {
				return err
			}
			plan.Block = probe.Block{Number: number, Arm: side, Runs: size}
			if err := probe.Run(ctx, plan, emit); err != nil {
				return err
			}
		}
	}
}

func (r *round) startBlock(ctx context.Context, number int, side ledger.Arm) error {
	if err := r.sides.Build(ctx); err != nil {
		return notStarted(err)
	}
	r.Serving.Say(fmt.Sprintf("  block %d: starting the %s", number, side))
	return r.turnTo(ctx, side)
}
