package ledger

import (
	"slices"
	"time"
)

// A Round is the rows of one invocation at one vantage point.
type Round struct {
	ID, Tag string
	// Time is the earliest dispatch, or zero if the rows have no times.
	Time time.Time
	// Rows may share their memory with the rows that were grouped.
	Rows []Row
	// Ending is how the first attempt ended.
	Ending Ending
	// Incomplete words an Ending other than Whole, as a clause such as "a request was canceled". It is only for showing.
	Incomplete string
	// Remaining is nil unless an attempt is under way. It then counts, by probe, the runs that could still be sent.
	Remaining map[string]int

	index  *index
	offers map[offerKey]offer
}

// Rounds groups rows by round ID and tag, wherever they stand. The rounds come oldest
// first: by time if all have one, else as they first appear. A load test is a round of its own.
// Copies of a row are left out by Read, so read ledgers that may overlap in one call.
func Rounds(rows []Row) []Round {
	type roundKey struct {
		id, tag string
		load    bool
	}
	var members [][]int
	places := map[roundKey]int{}
	for i := range rows {
		key := roundKey{rows[i].Round, rows[i].Tag, rows[i].Load != nil}
		place, known := places[key]
		if !known {
			place = len(members)
			places[key] = place
			members = append(members, nil)
		}
		members[place] = append(members[place], i)
	}
	rounds := make([]Round, len(members))
	for i, indexes := range members {
		rounds[i] = newRound(pick(rows, indexes))
	}
	if !slices.ContainsFunc(rounds, func(r Round) bool { return r.Time.IsZero() }) {
		slices.SortStableFunc(rounds, func(a, b Round) int { return a.Time.Compare(b.Time) })
	}
	return rounds
}

// SoFar returns a round whose latest attempt is under way. It does not lack the runs that are still to come.
func SoFar(rows []Row, remaining map[string]int) Round {
	return Round{ID: rows[0].Round, Tag: rows[0].Tag, Rows: rows, Remaining: remaining, index: indexOf(rows)}
}

// pick returns the rows at rising indexes, and copies them only if they do not stand together.
func pick(rows []Row, indexes []int) []Row {
	if len(indexes) == 0 {
		return nil
	}
	if first, end := indexes[0], indexes[len(indexes)-1]+1; end-first == len(indexes) {
		return rows[first:end:end]
	}
	picked := make([]Row, len(indexes))
	for i, index := range indexes {
		picked[i] = rows[index]
	}
	return picked
}

func newRound(rows []Row) Round {
	round := Round{ID: rows[0].Round, Tag: rows[0].Tag, Rows: rows, index: indexOf(rows)}
	for i := range rows {
		if dispatch := rows[i].Time; !dispatch.IsZero() && (round.Time.IsZero() || dispatch.Before(round.Time)) {
			round.Time = dispatch
		}
	}
	if rows[0].Load != nil {
		round.offers = offersOf(rows)
	}
	round.Ending, round.Incomplete = endingOf(rows)
	return round
}

// Probes returns the ProbeKey of each of the round's probes, as they first appear.
func (r Round) Probes() []string {
	var names []string
	seen := map[string]bool{}
	for i := range r.Rows {
		row := &r.Rows[i]
		if row.Load != nil && (row.Cold || row.Load.isLaterStep()) {
			continue // A cold run precedes every offered load.
		}
		if name := row.ProbeKey(); !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}

// Paired reports whether the round has a base arm to compare its head with.
func (r Round) Paired() bool { return r.indexed().paired }
