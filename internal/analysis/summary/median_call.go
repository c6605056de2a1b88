package summary

import (
	"cmp"
	"math"
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

const (
	// exactCalls is how many rows of a group are all kept.
	exactCalls = 500
	// callSpacing is the ratio of TTFT within which only one later row is kept.
	callSpacing = 0.01
)

// candidates are the rows that may turn out to be the median call. They are
// few however long the ledger is, and one is always within 1% of the median.
type candidates struct {
	rows  []ledger.Row
	taken map[int]bool
}

func (c *candidates) add(row *ledger.Row) {
	slot := int(math.Log1p(row.TTFT.Value*1000) / callSpacing)
	if len(c.rows) < exactCalls || !c.taken[slot] {
		c.taken[slot] = true
		c.rows = append(c.rows, *row)
	}
}

// nearest returns the first of the rows whose TTFT is nearest to the given one.
func (c *candidates) nearest(ttft float64) *ledger.Row {
	return new(slices.MinFunc(c.rows, func(a, b ledger.Row) int {
		return cmp.Compare(math.Abs(a.TTFT.Value-ttft), math.Abs(b.TTFT.Value-ttft))
	}))
}
