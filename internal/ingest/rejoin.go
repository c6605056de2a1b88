package ingest

import (
	"errors"
	"slices"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// errOrderLost refuses rows whose rounds can no longer be told apart.
var errOrderLost = errors.New(`the rows name no "round", and their order does not show where the last one begins, ` +
	`as happens when a file is sorted: put the rows back in the order in which they were sent, or give each a "round"`)

var errUnreadTime = errors.New(`the rows' "time" cannot be read, so the latest round is not known: ` + mendTime)

// Rejoin mends rounds that only the order of their rows marks, and that sorting has cut up.
// Neighbours that share no run number are one round. It fails if the last round is still in doubt.
func Rejoin(rounds []ledger.Round) ([]ledger.Round, error) {
	var joined []ledger.Round
	var runs []runSet
	for _, round := range rounds {
		own := runsOf(round)
		last := len(joined) - 1
		if last >= 0 && joined[last].Tag == round.Tag && runs[last].complements(own) {
			rows := slices.Concat(joined[last].Rows, round.Rows)
			for i := range rows {
				rows[i].Round = round.ID
			}
			joined[last] = ledger.Rounds(rows)[0]
			runs[last] = runsOf(joined[last])
			continue
		}
		joined, runs = append(joined, round), append(runs, own)
	}
	last := len(joined) - 1
	if last > 0 && slices.ContainsFunc(joined, hasUnreadTime) {
		return nil, errUnreadTime
	}
	for i := range last {
		if joined[i].Tag == joined[last].Tag && (runs[i].complements(runs[last]) || runs[last].swallowed(runs[i])) {
			return nil, errOrderLost
		}
	}
	return joined, nil
}

func hasUnreadTime(round ledger.Round) bool {
	return round.Time.IsZero() && slices.ContainsFunc(round.Rows, func(row ledger.Row) bool { return row.UnreadTime })
}

// A runSet counts the uses of each run number in a round whose rows name none. It is empty for any other.
type runSet struct {
	file          int
	underLoad     bool
	uses          map[ledger.Series]map[int]int
	warm, repeats int
}

func runsOf(round ledger.Round) runSet {
	set := runSet{file: round.Rows[0].File, underLoad: round.UnderLoad(), uses: map[ledger.Series]map[int]int{}}
	if !strings.HasPrefix(round.ID, plainPrefix) {
		return set
	}
	for i := range round.Rows {
		row := &round.Rows[i]
		if row.TurnedAway() {
			continue
		}
		uses := set.uses[ledger.SeriesOf(row)]
		if uses == nil {
			uses = map[int]int{}
			set.uses[ledger.SeriesOf(row)] = uses
		}
		uses[row.Run]++
		if row.Run > 0 {
			set.warm++
			set.repeats += min(uses[row.Run]-1, 1)
		}
	}
	return set
}

// complements reports whether the two hold runs of one series, and no run twice.
func (s runSet) complements(other runSet) bool {
	shared := false
	for key, uses := range s.uses {
		shared = shared || other.uses[key] != nil
		for run := range uses {
			if other.uses[key][run] > 0 {
				return false
			}
		}
	}
	return shared && s.file == other.file && s.underLoad == other.underLoad
}

// swallowed reports whether s holds the warm runs of an earlier round, as after a sort by run number.
func (s runSet) swallowed(earlier runSet) bool {
	return s.file == earlier.file && len(earlier.uses) > 0 && earlier.warm == 0 && 3*s.repeats > s.warm
}
