package probe

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// A Block is the part of a round that one side is sent after one start, where the sides take turns.
// The zero value is the whole round.
type Block struct {
	// Number counts from 1, for each side.
	Number int
	Arm    ledger.Arm
	// Runs is how many warm runs of each probe a block holds. A cold run comes before them.
	Runs int
}

// inBlock narrows the round's steps to those of its block. A probe without a base goes with the head.
func (r *round) inBlock(steps []step) (kept []step) {
	block := r.Block
	if block.Number == 0 {
		return steps
	}
	before := (block.Number - 1) * block.Runs
	side := slices.IndexFunc(r.arms, func(a *arm) bool { return (a.name == ledger.ArmBase) == (block.Arm == ledger.ArmBase) })
	if side < 0 || before >= r.Runs {
		return nil
	}
	for _, one := range steps {
		if one.run == 0 || one.run > before && one.run <= before+block.Runs {
			one.arms = r.arms[side : side+1]
			kept = append(kept, one)
		}
	}
	return kept
}

// Renew gives one side the clients of a fresh plan for the same settings, since a new start knows nothing of the old ones' sessions.
func (p SuitePlan) Renew(side ledger.Arm, fresh SuitePlan) {
	for i := range p.Targets {
		if side == ledger.ArmBase {
			p.Targets[i].Base = fresh.Targets[i].Base
		} else {
			p.Targets[i].Head = fresh.Targets[i].Head
		}
	}
}

// OnBase returns the plan with the base's clients in the place of the head's.
func (p SuitePlan) OnBase() SuitePlan {
	p.Targets = slices.Clone(p.Targets)
	for i := range p.Targets {
		p.Targets[i].Head = p.Targets[i].Base
	}
	return p
}
