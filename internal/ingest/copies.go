package ingest

import (
	"hash/maphash"
	"strings"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// A requestID is the same for the copies of a row, as ledgers that overlap or were joined hold them.
type requestID struct {
	round, tag, model, traceID string
	series                     ledger.Series
	turn, user                 int
	run, shard                 int
	dispatch                   int64
	ttft, total                float64
}

// idOf reports false for a row with neither a time nor a trace: two equal ones may well be two requests.
func idOf(r *ledger.Row) (requestID, bool) {
	id := requestID{
		r.Round, r.Tag, r.Model, r.TraceID, ledger.SeriesOf(r), r.Turn, r.User, r.Run, 0, r.Time.UnixNano(), r.TTFT.Value, r.Total.Value,
	}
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

// A copyFinder keeps only a hash of each row, which in a million rows mistakes one for another once in thirty million reads.
type copyFinder struct {
	seed maphash.Seed
	seen map[uint64]struct{}
}

func newCopyFinder() *copyFinder {
	return &copyFinder{seed: maphash.MakeSeed(), seen: map[uint64]struct{}{}}
}

// isCopy reports whether it has been given this request before.
func (c *copyFinder) isCopy(row *ledger.Row) bool {
	id, known := idOf(row)
	if !known {
		return false
	}
	hash := maphash.Comparable(c.seed, id)
	_, seen := c.seen[hash]
	c.seen[hash] = struct{}{}
	return seen
}
