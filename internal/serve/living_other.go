//go:build unix && !linux

package serve

import "syscall"

// living returns the group, as a target for a signal, while it has a process.
func (t tree) living() []int {
	if syscall.Kill(-t.group, 0) != nil {
		return nil
	}
	return []int{-t.group}
}
