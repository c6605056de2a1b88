package main

import (
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit/harm"
)

// These are the ways to judge runs of several requests.

// A place is that of a request in its run.
type place struct{ turn, user int }

// amongQuietWay has the scene play at one place of each run, while the others stay as they were.
func amongQuietWay(harmed place, quiet ...place) func(*stage, [][]harm.Request) checker {
	return runsWay([]place{harmed}, quiet)
}

// allAlikeWay has the scene play at every place.
func allAlikeWay(places ...place) func(*stage, [][]harm.Request) checker { return runsWay(places, nil) }

func runsWay(harmed, quiet []place) func(*stage, [][]harm.Request) checker {
	return func(s *stage, before [][]harm.Request) checker {
		rowsOf := func(round, quietRound []harm.Request) []ledger.Row {
			like := s.nextRound()
			return append(rowsAt(harmed, round, like), rowsAt(quiet, quietRound, like)...)
		}
		var recorded []ledger.Row
		for _, round := range before {
			recorded = append(recorded, rowsOf(round, round)...)
		}
		s.must("record", "--ledger", s.ledger(recorded))
		return func(now []harm.Request) exit.Code {
			return s.run("check", "--ledger", s.ledger(rowsOf(now, before[0])))
		}
	}
}

func rowsAt(places []place, round []harm.Request, like ledger.Row) (rows []ledger.Row) {
	for _, at := range places {
		like.Turn, like.User = at.turn, at.user
		rows = append(rows, harm.Rows(round, like)...)
	}
	return rows
}
