package baseline

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

const (
	lockPatience = time.Minute
	lockRetry    = 10 * time.Millisecond
)

// acquire locks the baseline's directory: the file itself is replaced by each save, and a
// lock file would litter the repository. Where a directory cannot be locked, as on Windows
// and NFS, a file in the temporary directory serves the processes of this machine.
func acquire(path string) (*flock.Flock, error) {
	target, err := textfile.Target(path)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil {
		return nil, err
	}
	if runtime.GOOS != "windows" {
		lock := flock.New(filepath.Dir(target), flock.SetFlag(os.O_RDONLY))
		if err := await(lock); err == nil || errors.Is(err, errLockHeld) {
			return lock, err
		}
	}
	name := sha256.Sum256([]byte(strings.ToLower(target)))
	lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("tokenlag-%x.lock", name[:8])))
	return lock, await(lock)
}

var errLockHeld = errors.New("another process has held the lock for a minute: wait for it or end it, then try again")

func await(lock *flock.Flock) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	_, err := lock.TryLockContext(ctx, lockRetry)
	if errors.Is(err, context.DeadlineExceeded) {
		return errLockHeld
	}
	return err
}
