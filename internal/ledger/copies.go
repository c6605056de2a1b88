package ledger

import (
	"hash/maphash"
	"math/bits"
	"strings"
)

// A requestID is the same for the copies of a row, as ledgers that overlap or were joined hold them.
type requestID struct {
	round, tag, model, traceID string
	series                     seriesKey
	run, shard                 int
	dispatch                   int64
	ttft, total                float64
}

// id reports false for a row with neither a time nor a trace: two equal ones may well be two requests.
func (r *Row) id() (requestID, bool) {
	id := requestID{r.Round, r.Tag, r.Model, r.TraceID, seriesOf(r), r.Run, 0, r.Time.UnixNano(), r.TTFT.Value, r.Total.Value}
	if r.Load != nil {
		id.shard = r.Load.Shard
	}
	// Scripts write zeros, or a word such as "none", where there was no trace.
	traced := strings.ContainsAny(r.TraceID, "123456789")
	if traced && strings.HasPrefix(r.Round, plainPrefix) {
		id.round = "" // the name that we gave it depends on where the file was cut
	}
	return id, traced || !r.Time.IsZero()
}

// A copyFinder keeps only a hash of each row, which in a million rows mistakes one for another
// once in thirty million reads. Its table needs a third of a map's memory (BenchmarkCopyFinder).
type copyFinder struct {
	seed maphash.Seed
	// slots are 0 where free. A hash stands in the first free one from the place that its high bits give.
	slots []uint64
	used  int
}

func newCopyFinder() *copyFinder {
	return &copyFinder{seed: maphash.MakeSeed(), slots: make([]uint64, 1024)}
}

// isCopy reports whether it has been given this request before.
func (c *copyFinder) isCopy(row *Row) bool {
	id, known := row.id()
	if !known {
		return false
	}
	hash := max(maphash.Comparable(c.seed, id), 1)
	slot := c.slotOf(hash)
	if *slot == hash {
		return true
	}
	*slot = hash
	if c.used++; c.used > len(c.slots)/8*7 {
		old := c.slots
		c.slots = make([]uint64, len(old)*3/2)
		for _, hash := range old {
			if hash != 0 {
				*c.slotOf(hash) = hash
			}
		}
	}
	return false
}

func (c *copyFinder) slotOf(hash uint64) *uint64 {
	i, _ := bits.Mul64(hash, uint64(len(c.slots)))
	for c.slots[i] != 0 && c.slots[i] != hash {
		i = (i + 1) % uint64(len(c.slots))
	}
	return &c.slots[i]
}
