package loadtest

import (
	"cmp"

	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	minPerThird = 5
	// minGrowth, in milliseconds, keeps scheduling noise from passing for a queue.
	minGrowth = 20.0
)

func byArrival(a, b sample) int {
	return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.ttft, b.ttft), cmp.Compare(a.total, b.total))
}

// trend gives the median TTFT in each third of the samples, which are in order
// of arrival, and whether it climbs as it does behind a queue that never empties.
func trend(samples []sample) (thirds []float64, growing bool) {
	fastest := map[int32]float64{}
	for _, s := range samples {
		if s.hasTTFT() {
			fastest[s.probe] = min(cmp.Or(fastest[s.probe], s.ttft), s.ttft)
		}
	}
	// The wait over the probe's fastest answer does not move with the mix, as TTFT does.
	ttfts, excess := make([]float64, 0, len(samples)), make([]float64, 0, len(samples))
	for _, s := range samples {
		if s.hasTTFT() {
			ttfts, excess = append(ttfts, s.ttft), append(excess, s.ttft-fastest[s.probe])
		}
	}
	if len(ttfts) < 3*minPerThird {
		return nil, false
	}
	var waits [3]float64
	for third := range waits {
		from, to := third*len(ttfts)/3, (third+1)*len(ttfts)/3
		thirds, waits[third] = append(thirds, stats.Round(stats.Median(ttfts[from:to]), 4)), stats.Median(excess[from:to])
	}
	growth := waits[2] - waits[0]
	return thirds, growth > max(minGrowth, thirds[0]/2) && waits[1] > waits[0]+growth/5 && waits[2] > waits[1]+growth/5
}
