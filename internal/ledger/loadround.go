package ledger

import (
	"fmt"
	"strconv"
)

// offered names the load in a few characters: "20rps-poisson", "20rps-burst10", "8-concurrent".
func (l *Load) offered() string {
	if l.Concurrency > 0 {
		return strconv.Itoa(l.Concurrency) + "-concurrent"
	}
	name := strconv.FormatFloat(l.Rate, 'f', -1, 64) + "rps"
	if l.Arrivals != "" {
		name += "-" + l.Arrivals
	}
	if l.Burst > 0 {
		name += strconv.Itoa(l.Burst)
	}
	return name
}

// ProbeKey is the name under which a row is recorded and checked. For a load
// row it includes the offered load, so that the row meets only its like and
// never a sequential baseline.
func (r *Row) ProbeKey() string {
	if r.Load == nil {
		return r.Probe
	}
	return r.Probe + "@" + r.Load.offered()
}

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
	if c.runs[row.Run] {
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
	byStep := map[int]*ShardCount{}
	for i := range rows {
		row := &rows[i]
		if row.Load == nil || row.Cold {
			continue
		}
		if byStep[row.Load.Step] == nil {
			byStep[row.Load.Step] = &ShardCount{}
			counts = append(counts, byStep[row.Load.Step])
		}
		byStep[row.Load.Step].Add(row)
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
