//go:build !unix

package textfile

import (
	"io/fs"
)

// Owner returns a file's user and group, where the system has them.
func Owner(fs.FileInfo) (uid, gid int, known bool) { return 0, 0, false }
