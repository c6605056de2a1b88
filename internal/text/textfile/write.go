package textfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	maxLinks = 40
	// abandonedAfter is the age at which a draft must be a killed process's.
	abandonedAfter = time.Minute
)

// WriteAtomic replaces a file so that, whatever happens, it is the old one or the
// new one, whole. It keeps the file's mode, writes through a symbolic link and
// creates missing directories.
func WriteAtomic(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		// A device or a pipe, such as /dev/stdout, must not be renamed over.
		return os.WriteFile(path, data, 0o666)
	}
	if err := replace(path, data); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // its path is the draft's, which means nothing to the user
		}
		return fmt.Errorf("cannot write %s, which is left as it was: %w", path, err)
	}
	return nil
}

func replace(path string, data []byte) error {
	target, err := Target(path)
	if err != nil {
		return err
	}
	dir, prefix := filepath.Dir(target), "."+filepath.Base(target)+".draft-"
	removeAbandoned(dir, prefix)
	draft, err := os.OpenFile(filepath.Join(dir, prefix+rand.Text()[:8]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if old, err := os.Stat(target); err == nil {
		// Some mounts refuse both, and the content matters more.
		if uid, gid, known := Owner(old); known {
			_ = draft.Chown(uid, gid) // or a container that runs as root would take over a user's file
		}
		_ = draft.Chmod(old.Mode().Perm())
	}
	if _, err = draft.Write(data); err == nil {
		err = draft.Sync()
	}
	closeErr := draft.Close()
	if err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return os.Rename(draft.Name(), target)
}

// Target returns the file that a write to path lands in, which need not exist,
// after following symbolic links and creating its directory.
func Target(path string) (string, error) {
	for range maxLinks {
		dir, name := filepath.Split(path)
		if dir == "" {
			dir = "."
		}
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return "", err
		}
		dir, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		if info, _ := os.Lstat(path); info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
	}
	return "", errors.New("its symbolic links form a loop")
}

func removeAbandoned(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
