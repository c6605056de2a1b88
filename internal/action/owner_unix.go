//go:build unix

package action

import (
	"io/fs"
	"os"
	"syscall"
)

func copyOwner(from fs.FileInfo, to string) {
	if owner, ok := from.Sys().(*syscall.Stat_t); ok {
		// Only root may do this, and only root needs to.
		_ = os.Lchown(to, int(owner.Uid), int(owner.Gid))
	}
}
