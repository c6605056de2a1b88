package ledger

import (
	"hash/maphash"
	"slices"
)

// A requestID is the same for the copies of a row, as ledgers that overlap hold them.
type requestID struct {
	round, tag, model, traceID string
	series                     seriesKey
	run                        int
	dispatch                   int64
	ttft, total                float64
}

// id reports false for a row without a time: two equal ones may well be two requests.
func (r *Row) id() (requestID, bool) {
	return requestID{r.Round, r.Tag, r.Model, r.TraceID, seriesOf(r), r.Run, r.Time.UnixNano(), r.TTFT.Value, r.Total.Value}, !r.Time.IsZero()
}

func withoutCopies(rows []Row, indexes []int) []int {
	seen := map[requestID]bool{}
	return slices.DeleteFunc(indexes, func(i int) bool {
		id, known := rows[i].id()
		isCopy := known && seen[id]
		seen[id] = true
		return isCopy
	})
}

// An overlap finds the rows that an earlier file held too. It keeps eight bytes a row: a hash,
// which in a round of a million rows mistakes one for another once in thirty million reads.
type overlap struct {
	seed maphash.Seed
	// earlier holds the sorted hashes of the files that have been read, and current those of this one.
	earlier, current map[batch][]uint64
}

// A batch is the rows that one process wrote in one round. Copies are looked for only within it.
type batch struct {
	round string
	shard int
}

func batchOf(row *Row) batch {
	if row.Load == nil {
		return batch{round: row.Round}
	}
	return batch{row.Round, row.Load.Shard}
}

func newOverlap() overlap {
	return overlap{seed: maphash.MakeSeed(), earlier: map[batch][]uint64{}, current: map[batch][]uint64{}}
}

// nextFile returns use for those rows of one more file that are no copies.
// The rows of the last file need not be kept, so a single ledger costs nothing.
func (o overlap) nextFile(isLast bool, use func(Row) error) func(Row) error {
	for key, hashes := range o.current {
		o.earlier[key] = append(hashes, o.earlier[key]...)
		slices.Sort(o.earlier[key])
	}
	clear(o.current)
	if isLast && len(o.earlier) == 0 {
		return use
	}
	return func(row Row) error {
		if o.isCopy(&row, isLast) {
			return nil
		}
		return use(row)
	}
}

func (o overlap) isCopy(row *Row, isLast bool) bool {
	key := batchOf(row)
	earlier := o.earlier[key]
	id, known := row.id()
	if !known || isLast && len(earlier) == 0 {
		return false
	}
	hash := maphash.Comparable(o.seed, id)
	_, found := slices.BinarySearch(earlier, hash)
	if !found && !isLast {
		o.current[key] = append(o.current[key], hash)
	}
	return found
}
