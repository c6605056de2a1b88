package ingest

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"math"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// plainPrefix starts the ID of a round whose rows name none.
const plainPrefix = "plain-"

// A roundNamer finds the rounds of rows that name none. A round's ID is a hash of
// its figures, so it stays the same when the file is renamed, re-saved or added to,
// and differs when a script overwrites its file with a new round.
type roundNamer struct {
	next func(ledger.Row) error
	// open holds each tag's current round.
	open map[string]*plainRound
	// issued counts the uses of each ID, to keep equal rounds apart. It leaves out
	// rounds whose rows all have a time, since the like of such a round is a copy.
	issued map[string]int
	// held are the rows from the first one whose round has no ID yet.
	held []heldRow
}

type heldRow struct {
	row   ledger.Row
	round *plainRound
}

type plainRound struct {
	id     string
	digest hash.Hash
	series map[ledger.Series]*runsSeen
	// untimed is set by a row without a time.
	untimed bool
}

// runsSeen notes the first run numbers of a series, not counting refusals that may be sent again.
type runsSeen struct{ zero, one, later bool }

func (n *roundNamer) add(row *ledger.Row) error {
	if row.Round != "" && len(n.held) == 0 {
		return n.next(*row)
	}
	held := heldRow{row: *row}
	if row.Round == "" {
		held.round = n.roundOf(row)
		n.note(held.round, row)
	}
	n.held = append(n.held, held)
	return n.release(maxHeld)
}

func (n *roundNamer) flush() error { return n.release(0) }

func (n *roundNamer) roundOf(row *ledger.Row) *plainRound {
	round := n.open[row.Tag]
	if round != nil && !round.endsBefore(row) {
		return round
	}
	if round != nil {
		n.seal(round)
	}
	round = &plainRound{digest: sha256.New(), series: map[ledger.Series]*runsSeen{}}
	n.open[row.Tag] = round
	return round
}

// endsBefore reports whether row starts anew: with run 0, or with run 1 again where a
// script counts from 1. Named probes, arms and attempts each have their own run 0 in a round.
func (r *plainRound) endsBefore(row *ledger.Row) bool {
	seen := r.series[ledger.SeriesOf(row)]
	if seen == nil {
		return row.Run == 0 && row.Arm == "" && row.Attempt < ledger.ConfirmationAttempt && hasDefaultProbe(row)
	}
	return row.Run == 0 && *seen != runsSeen{} || row.Run == 1 && seen.one && seen.later
}

func (n *roundNamer) note(round *plainRound, row *ledger.Row) {
	seen := round.series[ledger.SeriesOf(row)]
	if seen == nil {
		seen = new(runsSeen)
		round.series[ledger.SeriesOf(row)] = seen
	}
	seen.zero = seen.zero || row.Run == 0 && !row.TurnedAway()
	seen.one = seen.one || row.Run == 1
	seen.later = seen.later || row.Run > 1
	if round.id != "" {
		return
	}
	round.untimed = round.untimed || row.Time.IsZero()
	data := make([]byte, 0, 256)
	for _, name := range [...]string{row.Tag, row.Model, row.ServedModel, row.PromptSHA} {
		data = append(append(data, name...), 0)
	}
	for _, figure := range [...]float64{
		float64(row.Run), float64(row.Status), float64(row.Time.UnixMilli()),
		row.TTFT.Value, row.Total.Value, row.GapMean.Value, row.GapMax.Value,
	} {
		data = binary.BigEndian.AppendUint64(data, math.Float64bits(figure))
	}
	round.digest.Write(data)
}

// seal gives a round its ID, from the rows so far.
func (n *roundNamer) seal(round *plainRound) {
	if round.id != "" {
		return
	}
	round.id = fmt.Sprintf("%s%.6x", plainPrefix, round.digest.Sum(nil))
	if !round.untimed {
		return
	}
	n.issued[round.id]++
	if n.issued[round.id] > 1 {
		round.id = fmt.Sprintf("%s-%d", round.id, n.issued[round.id])
	}
}

// release passes on the leading rows whose round has an ID, and as many more as leaves at most keep.
func (n *roundNamer) release(keep int) error {
	released := 0
	for ; released < len(n.held); released++ {
		held := &n.held[released]
		if held.round != nil {
			if held.round.id == "" && len(n.held)-released <= keep {
				break
			}
			n.seal(held.round)
			held.row.Round = held.round.id
		}
		if err := n.next(held.row); err != nil {
			return err
		}
	}
	n.held = n.held[released:]
	return nil
}
