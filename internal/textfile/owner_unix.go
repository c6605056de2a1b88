//go:build unix

package textfile

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner stops a container that runs as root from taking over a user's file.
func keepOwner(draft *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = draft.Chown(int(stat.Uid), int(stat.Gid))
	}
}
