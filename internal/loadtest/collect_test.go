package loadtest

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/ledger"
)

// What Results allocates comes on top of a full heap, and so adds to a test's peak memory.
func BenchmarkResultsOf100kRequests(b *testing.B) {
	const requests = 100_000
	var collector Collector
	for run := range requests {
		collector.Add(&ledger.Row{
			Run: run + 1, OK: true, TTFT: ledger.Some(float64(200 + run%17)), GapMean: ledger.Some(50.0), InputTokens: ledger.Some(30),
			Load: &ledger.Load{Step: 1, Rate: 200, Planned: requests, Due: float64(5 * run)},
		})
	}
	b.ReportAllocs()
	for b.Loop() {
		if got := collector.Results()[0].Answered(); got != requests {
			b.Fatalf("answered %d, want %d", got, requests)
		}
	}
}
