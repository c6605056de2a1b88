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
	// A thousand plain streams then have a collection every four seconds, and stay under 65 MB.
	plainRoom = 80
	// Under TLS, HTTP/2 leaves several times as much garbage.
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
