//go:build !unix

package action

import "io/fs"

// copyOwner has nothing to do where there are no container actions.
func copyOwner(fs.FileInfo, string) {}
