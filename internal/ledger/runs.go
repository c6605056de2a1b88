package ledger

import (
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/metric"
)

// samplesOf returns a sample for each run among the rows of one series, arm and attempt.
// A request that was rate limited and sent again stays a sample of its own.
func samplesOf(rows []*Row) (samples []gate.Sample) {
	var runs [][]gate.Sample
	type runID struct {
		round string
		run   int
	}
	places := map[runID]int{}
	for _, row := range rows {
		id := runID{row.Round, row.Run}
		shares := (row.Turn > 1 || row.User > 0) && !row.RateLimited()
		if place, begun := places[id]; shares && begun {
			runs[place] = append(runs[place], row.Sample())
			continue
		}
		if shares {
			places[id] = len(runs)
		}
		runs = append(runs, []gate.Sample{row.Sample()})
	}
	for _, requests := range runs {
		samples = append(samples, metric.OneRun(requests))
	}
	return samples
}
