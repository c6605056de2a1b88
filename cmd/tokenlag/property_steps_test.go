package main

import (
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit/harm"
)

// These are the ways to judge an agent, whose steps take as much out of the gap as they can.

// withSteps starts a step in the middle of the answer, and after every gap that is twice its shortest.
func withSteps(row *ledger.Row) {
	shortest := row.Total.Value
	for i := 1; i < len(row.Chunks); i++ {
		shortest = min(shortest, row.Chunks[i]-row.Chunks[i-1])
	}
	var steps []ledger.Step
	for i, at := range row.Chunks {
		if i > 0 && (i == len(row.Chunks)/2 || at-row.Chunks[i-1] > 2*shortest+1) {
			steps[len(steps)-1].Tools = []ledger.Tool{{Name: "search", Millis: ledger.Some(at - row.Chunks[i-1]), Outcome: ledger.ToolOK}}
		}
		if i == 0 || steps[len(steps)-1].Tools != nil {
			steps = append(steps, ledger.Step{Start: at})
		}
		steps[len(steps)-1].Chunks++
	}
	row.SetSteps(steps)
}

func agentSideBySide(s *stage, before [][]harm.Request) checker {
	return func(now []harm.Request) exit.Code {
		base := s.nextRound()
		head := base
		base.Arm, head.Arm = ledger.ArmBase, ledger.ArmHead
		rows := append(harm.Rows(before[0], base), harm.Rows(now, head)...)
		for i := range rows {
			withSteps(&rows[i])
		}
		return s.run("check", "--ledger", s.ledger(rows))
	}
}
