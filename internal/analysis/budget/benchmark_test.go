package budget

import (
	"fmt"
	"os"
	"slices"
	"testing"
)

func BenchmarkTracedRequests(b *testing.B) {
	budget := exampleBudget(b)
	spans, ttft := ragTrace(5, 5, 5)
	for _, n := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			path := traceFile(b, slices.Repeat([][]span{spans}, n)...)
			if file, err := os.Stat(path); err == nil {
				b.SetBytes(file.Size())
			}
			b.ReportAllocs()
			for b.Loop() {
				requests := withTraces(b, budget, path)
				for i := range n {
					requests.AddRow(tracedRow(i+1, ttft))
				}
				evaluate(b, requests)
			}
		})
	}
}
