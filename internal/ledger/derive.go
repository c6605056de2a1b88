package ledger

import (
	"github.com/tokenlag/tokenlag/internal/stats"
)

// Derive fills in the figures that a good row lacks and that follow from those it has.
func (r *Row) Derive() {
	if !r.OK {
		return
	}
	r.deriveFromChunks()
	if !r.TTFT.Known {
		return
	}
	if r.Total.Known {
		fill(&r.Gen, r.Total.Value-r.TTFT.Value)
	} else if r.Gen.Known {
		fill(&r.Total, r.TTFT.Value+r.Gen.Value)
	}
	if r.Total.Value > 0 {
		fill(&r.PathTax, 1-r.Gen.Value/r.Total.Value)
	}
}

func (r *Row) deriveFromChunks() {
	n := len(r.Chunks)
	if n == 0 {
		return
	}
	fill(&r.TTFT, r.Chunks[0])
	fill(&r.LastToken, r.Chunks[n-1])
	if n == 1 {
		return
	}
	longest := 0.0
	for i := 1; i < n; i++ {
		longest = max(longest, r.Chunks[i]-r.Chunks[i-1])
	}
	if gaps := n - 1 - len(r.Resumptions()); gaps > 0 {
		fill(&r.GapMean, (r.Chunks[n-1]-r.Chunks[0]-r.pausedUntil(maxDuration))/float64(gaps))
	}
	fill(&r.GapMax, longest)
}

// fill sets a figure that is unknown.
func fill(figure *Optional[float64], value float64) {
	if !figure.Known {
		*figure = Some(stats.Round(max(value, 0), 6))
	}
}
