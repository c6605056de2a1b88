package ledger

import (
	"fmt"
	"strconv"
)

// Offered names the load in a few characters: "20rps-poisson", "20rps-burst10", "8-concurrent".
func (l *Load) Offered() string {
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
	return r.Probe + "@" + r.Load.Offered()
}

// A ShardCount checks that every shard of one load step delivered all its rows.
// The zero value is ready to use.
type ShardCount struct {
	shards  int
	rows    map[int]int
	planned map[int]int
}

// Add counts one row of the step.
func (c *ShardCount) Add(load *Load) {
	if c.rows == nil {
		c.rows, c.planned = map[int]int{}, map[int]int{}
	}
	shard := max(load.Shard, 1)
	c.shards = max(c.shards, load.Shards, 1)
	c.rows[shard]++
	c.planned[shard] = max(c.planned[shard], load.Planned)
}

// Shortfall says which rows are missing, and is empty when none are.
func (c *ShardCount) Shortfall() string {
	for shard := 1; shard <= c.shards; shard++ {
		who := "the test"
		if c.shards > 1 {
			who = fmt.Sprintf("shard %d/%d", shard, c.shards)
		}
		switch rows, planned := c.rows[shard], c.planned[shard]; {
		case rows == 0:
			return who + " has no rows"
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
		if row.Load == nil || row.Cold || row.Error == ErrorCanceled {
			continue
		}
		if byStep[row.Load.Step] == nil {
			byStep[row.Load.Step] = &ShardCount{}
			counts = append(counts, byStep[row.Load.Step])
		}
		byStep[row.Load.Step].Add(row.Load)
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
