package summary

import (
	"math"
	"slices"
	"sort"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

const (
	// listedGaps is how many gaps are kept one by one before counting them is cheaper.
	listedGaps = 1 << 16
	// countedLengths is the length, in microseconds, below which a gap can be counted.
	countedLengths = 1 << 20
)

// gaps holds single gaps to the microsecond, the ledger's resolution. A million
// answers have far more gaps than lengths of gap, so most are only counted.
type gaps struct {
	listed []float64
	// counts is indexed by length.
	counts []int
}

// addWithinSteps leaves out the pauses between an agent's steps.
func (g *gaps) addWithinSteps(row *ledger.Row) {
	from := 0
	for _, place := range row.Resumptions() {
		g.add(row.Chunks[from:place])
		from = place
	}
	g.add(row.Chunks[from:])
}

func (g *gaps) add(arrivals []float64) {
	for i := 1; i < len(arrivals); i++ {
		g.keep(math.RoundToEven(max(arrivals[i]-arrivals[i-1], 0) * 1000))
	}
	if g.counts == nil && len(g.listed) > listedGaps {
		earlier := g.listed
		g.listed, g.counts = nil, make([]int, countedLengths)
		for _, length := range earlier {
			g.keep(length)
		}
	}
}

func (g *gaps) keep(length float64) {
	if length < float64(len(g.counts)) {
		g.counts[int(length)]++
	} else {
		g.listed = append(g.listed, length)
	}
}

func (g *gaps) spread() *Spread {
	var lengths, upTo []int
	counted := 0
	for length, count := range g.counts {
		if count > 0 {
			counted += count
			lengths, upTo = append(lengths, length), append(upTo, counted)
		}
	}
	// Whatever is still listed is longer than all that was counted.
	slices.Sort(g.listed)
	return newSpread(counted+len(g.listed), func(rank int) float64 {
		if rank >= counted {
			return g.listed[rank-counted] / 1000
		}
		return float64(lengths[sort.SearchInts(upTo, rank+1)]) / 1000
	})
}
