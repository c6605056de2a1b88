//go:build unix

package textfile

import (
	"io/fs"
	"syscall"
)

// Owner returns a file's user and group, where the system has them.
func Owner(info fs.FileInfo) (uid, gid int, known bool) {
	stat, known := info.Sys().(*syscall.Stat_t)
	if !known {
		return 0, 0, false
	}
	return int(stat.Uid), int(stat.Gid), true
}
