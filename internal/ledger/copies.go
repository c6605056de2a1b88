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

// An overlap finds the rows that an earlier file held too. It keeps only a hash a row,
// which among a million rows mistakes one for another in one read of thirty million.
type overlap struct {
	seed maphash.Seed
	// files holds, by hash, the number of the first file with that row.
	files map[uint64]int
}

func newOverlap() overlap { return overlap{seed: maphash.MakeSeed(), files: map[uint64]int{}} }

// filter returns use for those rows of a file that are no copies. The rows of the
// last file need not be kept, so a single ledger costs nothing.
func (o overlap) filter(file int, isLast bool, use func(Row) error) func(Row) error {
	if isLast && len(o.files) == 0 {
		return use
	}
	return func(row Row) error {
		if id, known := row.id(); known {
			hash := maphash.Comparable(o.seed, id)
			if first, seen := o.files[hash]; seen && first != file {
				return nil
			}
			if !isLast {
				o.files[hash] = file
			}
		}
		return use(row)
	}
}
