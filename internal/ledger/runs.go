package ledger

import (
	"maps"
	"slices"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// samplesOf returns a sample for each run among the rows of one series, arm and attempt.
// A request that was rate limited and sent again stays a sample of its own.
func samplesOf(rows []*Row) (samples []gate.Sample) {
	var runs [][]*Row
	type runID struct {
		round string
		run   int
	}
	places := map[runID]int{}
	for _, row := range rows {
		id := runID{row.Round, row.Run}
		shares := (row.Turn > 1 || row.User > 0) && !row.RateLimited()
		if place, begun := places[id]; shares && begun {
			runs[place] = append(runs[place], row)
			continue
		}
		if shares {
			places[id] = len(runs)
		}
		runs = append(runs, []*Row{row})
	}
	for _, requests := range runs {
		samples = append(samples, sampleOfRun(requests))
	}
	return samples
}

func sampleOfRun(rows []*Row) gate.Sample {
	if len(rows) == 1 {
		return rows[0].Sample()
	}
	byTurn := map[int][]gate.Sample{}
	for _, row := range rows {
		byTurn[row.Turn] = append(byTurn[row.Turn], row.Sample())
	}
	var each []gate.Sample
	for _, turn := range slices.Sorted(maps.Keys(byTurn)) {
		each = append(each, metric.AtOnce(byTurn[turn]))
	}
	return metric.OneRun(each)
}
