//go:build unix

package action

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestWrittenFilesBelongToTheWorkspacesOwner(t *testing.T) {
	const runnerUser, runnerGroup = 1001, 118
	w := newWorkflow(t)
	if err := os.Chown(".", runnerUser, runnerGroup); err != nil {
		t.Skip("only root can give files away")
	}
	w.check(steady, with{"mode": "record", "baseline": "new/folder/baseline.json"}).want(exit.OK, "recorded")
	testkit.Must(w, fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
		testkit.Must(w, err)
		info, err := entry.Info()
		testkit.Must(w, err)
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != runnerUser || owner.Gid != runnerGroup {
			t.Errorf("%s belongs to %d:%d", path, owner.Uid, owner.Gid)
		}
		return nil
	}))
}
