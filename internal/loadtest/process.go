package loadtest

import (
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/tokenlag/tokenlag/internal/loadtest/fdtable"
)

// The garbage collector's room, in percent of what is live. Open streams hold much and leave little garbage,
// so the usual room would be memory that is not needed. But while the streams open, nearly all is live, and
// collections only delay them: the first is put off until the heap has 18 MB.
const usualRoom, openingRoom, workingRoom = 100, 450, 35

// tuneProcess readies the process for many streams, and returns what undoes that.
func tuneProcess() (undo func()) {
	fdtable.Grow()
	if chosen := debug.SetGCPercent(openingRoom); chosen != usualRoom { // GOGC is set.
		debug.SetGCPercent(chosen)
		return func() {}
	}
	var opening sync.Once
	runtime.AddCleanup(new([64]byte), func(room int) { opening.Do(func() { debug.SetGCPercent(room) }) }, workingRoom)
	return func() {
		opening.Do(func() {})
		debug.SetGCPercent(usualRoom)
	}
}
