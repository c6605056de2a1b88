package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/loadtest"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/text/words"
)

// blockOf returns the part of a load that one start is offered. A side's blocks together make the whole test, within its caps.
func blockOf(whole *loadtest.Plan, side ledger.Arm) *loadtest.Plan {
	block := *whole
	block.Duration /= fewestBlocks
	block.MaxRequests = whole.MaxRequests/fewestBlocks + len(whole.Probes) // The cold runs are the price of a start.
	block.MaxTotalTokens /= fewestBlocks
	if side == ledger.ArmBase {
		block.Probes = slices.Clone(whole.Probes)
		for i, p := range whole.Probes {
			block.Probes[i] = *cmp.Or(p.Earlier(), &p)
			block.Probes[i].Weight = p.Weight
		}
	}
	return &block
}

// checkBlocks refuses a load that is too small to be cut into blocks.
func checkBlocks(whole *loadtest.Plan) error {
	if whole.Sweep {
		return errors.New("a sweep cannot be side by side, since each side would be offered other rates: give [load] a rate or a concurrency")
	}
	if name, requests := blockOf(whole, ledger.ArmHead).Rarest(); requests < gate.BlockRuns {
		return fmt.Errorf("side by side, the load is cut into %d blocks, which gives probe %s %s in each, and a verdict needs %d: "+
			"raise duration in [load], or the probe's weight", fewestBlocks, safe.Code(name), words.Plural(requests, "request"), gate.BlockRuns)
	}
	return nil
}

// errUnevenMix refuses a load whose two sides would not be offered the same.
var errUnevenMix = errors.New("the base does not serve every probe, so it cannot be offered the same load: " +
	"leave out the probes of the new endpoint")

// offer sends the load at once, or in blocks where the sides take turns.
func (s load) offer(ctx context.Context) error {
	watcher := failureKeeper{s.LoadWatcher, s.round}
	if !s.Settings.TakesTurns() {
		_, err := loadtest.Offer(ctx, s.test, s.plan, s.keep, watcher)
		return err
	}
	if slices.ContainsFunc(s.plan.Targets, func(t probe.Target) bool { return t.Base == nil }) {
		return errUnevenMix
	}
	splices := map[ledger.Arm]*splice{ledger.ArmBase: {side: ledger.ArmBase}, ledger.ArmHead: {side: ledger.ArmHead}}
	for number := 1; number <= fewestBlocks; number++ {
		for _, side := range orderOf(number) {
			if err := s.startBlock(ctx, number, side); err != nil {
				return err
			}
			targets, joined := s.plan, splices[side]
			if side == ledger.ArmBase {
				targets = targets.OnBase()
			}
			joined.begin()
			keep := func(row ledger.Row) error { return s.keep(joined.place(row)) }
			if _, err := loadtest.Offer(ctx, blockOf(s.test, side), targets, keep, watcher); err != nil || ctx.Err() != nil {
				return err
			}
		}
	}
	return nil
}

// A splice joins the blocks of one side into one load test, as if each began when the one before it ended.
type splice struct {
	side  ledger.Arm
	block int
	// before is how far the test had got when the block began, and now how far it has got since.
	before, now reach
}

type reach struct {
	runs   int
	millis float64
}

func (s *splice) begin() {
	s.block++
	s.before = s.now
}

func (s *splice) place(row ledger.Row) ledger.Row {
	load := *row.Load
	row.Arm, row.Block, row.Load = s.side, s.block, &load
	if !row.Cold {
		sent := load.Due + load.Lag
		row.Run += s.before.runs
		load.Due += s.before.millis
		s.now = reach{max(s.now.runs, row.Run), max(s.now.millis, s.before.millis+load.Window(sent, sent+row.Total.Value))}
	}
	load.Duration *= fewestBlocks
	if s.block < fewestBlocks {
		load.Planned = 0 // A side that ends before its last block has stopped early.
	} else if load.Planned > 0 {
		load.Planned += s.before.runs
	}
	return row
}
