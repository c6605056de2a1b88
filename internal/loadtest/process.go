package loadtest

import (
	"runtime/debug"

	"github.com/tokenlag/tokenlag/internal/loadtest/fdtable"
)

// Open streams hold much and leave little garbage, so the collector's usual room would only be memory
// that is taken and not needed.
const usualGCPercent, loadGCPercent = 100, 35

// tuneProcess readies the process for many streams, and returns what undoes that.
func tuneProcess() (undo func()) {
	fdtable.Grow()
	before := debug.SetGCPercent(loadGCPercent)
	if before != usualGCPercent { // GOGC is set.
		debug.SetGCPercent(before)
	}
	return func() { debug.SetGCPercent(before) }
}
