package loadtest

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/tokenlag/tokenlag/internal/loadtest/fdtable"
)

// The garbage collector's room, in percent of what is live. A collection walks every stream's stack and delays their stamps.
const (
	usualRoom = 100
	// While the streams open nearly all is live, so the first collection is put off until the heap has 18 MB.
	openingRoom = 450
	// Plain streams leave so little garbage that the usual room would be memory that is not needed.
	plainRoom = 70
	// Under TLS, HTTP/2 leaves enough for a collection every second in that room.
	secureRoom = 150
)

func roomFor(urls []string) int {
	if slices.ContainsFunc(urls, func(url string) bool { return strings.HasPrefix(url, "https:") }) {
		return secureRoom
	}
	return plainRoom
}

// tuneProcess readies the process for many streams, and returns what undoes that.
func tuneProcess(workingRoom int) (undo func()) {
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
