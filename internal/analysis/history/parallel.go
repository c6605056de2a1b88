package history

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// sideBySide does each of count jobs, as many at a time as there are processors.
func sideBySide(count int, do func(i int)) {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(taken.Add(1)); i <= count; i = int(taken.Add(1)) {
				do(i - 1)
			}
		})
	}
	workers.Wait()
}
