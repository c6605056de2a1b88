//go:build !linux

package fdtable

// Grow does nothing: only Linux is known to pause when the table grows.
func Grow() {}
