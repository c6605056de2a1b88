package ledger

import (
	"fmt"
)

// A ShardCount checks that every shard of one load step delivered all its rows.
// The zero value is ready to use.
type ShardCount struct {
	shards  int
	rows    map[int]int
	planned map[int]int
	runs    map[int]bool
}

// Add counts one row of the step, and reports whether its run is new: a ledger
// that is given twice must not stand in for rows that are missing.
func (c *ShardCount) Add(row *Row) bool {
	if c.runs == nil {
		c.rows, c.planned, c.runs = map[int]int{}, map[int]int{}, map[int]bool{}
	}
	if c.runs[row.Run] || row.Error == ErrorResent {
		return false
	}
	c.runs[row.Run] = true
	shard := max(row.Load.Shard, 1)
	c.shards = max(c.shards, row.Load.Shards, 1)
	c.planned[shard] = max(c.planned[shard], row.Load.Planned)
	if row.Error != ErrorCanceled {
		c.rows[shard]++
	}
	return true
}

// AnyWhole reports whether at least one shard ran to its end.
func (c *ShardCount) AnyWhole() bool {
	for shard, planned := range c.planned {
		if planned > 0 && c.rows[shard] >= planned {
			return true
		}
	}
	return false
}

// Shortfall says which rows are missing, and is empty when none are.
func (c *ShardCount) Shortfall() string {
	for shard := 1; shard <= c.shards; shard++ {
		who := "the test"
		if c.shards > 1 {
			who = fmt.Sprintf("shard %d/%d", shard, c.shards)
		}
		planned, seen := c.planned[shard]
		switch rows := c.rows[shard]; {
		case !seen:
			return who + " is missing"
		case planned == 0:
			return who + " stopped early"
		case rows < planned:
			return fmt.Sprintf("%s stopped after %d of %d requests", who, rows, planned)
		}
	}
	return ""
}

// LoadShortfall says why the rows of one load round (all probes, all shards)
// are not the whole test, and is empty when they are.
func LoadShortfall(rows []Row) string {
	var counts []*ShardCount
	byStep := map[offerKey]*ShardCount{}
	for i := range rows {
		row := &rows[i]
		if row.Load == nil || row.Cold || !row.inFirstAttempt() {
			continue
		}
		if byStep[offerOf(row)] == nil {
			byStep[offerOf(row)] = &ShardCount{}
			counts = append(counts, byStep[offerOf(row)])
		}
		byStep[offerOf(row)].Add(row)
	}
	for _, count := range counts {
		if shortfall := count.Shortfall(); shortfall != "" {
			return shortfall
		}
	}
	if len(counts) == 0 {
		return "the test stopped before its first step"
	}
	return ""
}
