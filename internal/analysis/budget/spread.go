package budget

import (
	"slices"

	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/stats"
)

// A Spread holds the percentiles of one figure over the N requests that have it.
type Spread struct {
	N   int                      `json:"n"`
	P50 ledger.Optional[float64] `json:"p50"`
	P95 ledger.Optional[float64] `json:"p95"`
	P99 ledger.Optional[float64] `json:"p99"`
	// At is the figure at the budget's own percentile.
	At ledger.Optional[float64] `json:"at_percentile"`
}

// spread takes one figure from each request, and passes over those that lack it.
func (p *plan) spread(requests []*request, figure func(*request) float64) Spread {
	values := make([]float64, 0, len(requests))
	for _, q := range requests {
		if value := figure(q); known(value) {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return Spread{}
	}
	slices.Sort(values)
	at := func(percentile float64) ledger.Optional[float64] {
		return ledger.Some(stats.Round(stats.Quantile(values, percentile/100), 3))
	}
	return Spread{N: len(values), P50: at(50), P95: at(95), P99: at(99), At: at(p.Percentile)}
}

func (s Spread) against(limit float64) Status {
	switch {
	case s.N == 0:
		return Unmeasured
	case s.At.Value > limit:
		return Over
	default:
		return Within
	}
}
