package baseline

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// Load reads a baseline file, also as an editor or a script has re-saved it.
// If there is none, the error matches fs.ErrNotExist.
func Load(path string) (*File, error) {
	data, err := textfile.Read(path, maxSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline: %w", err)
	}
	return parse(path+":", string(data))
}

// Save replaces the file: after any failure it is the old one or the new one, whole.
// Where another process may write it too, use Update.
func (f *File) Save(path string) error {
	data, err := f.Bytes()
	if err != nil {
		return err
	}
	return write(path, data)
}

func write(path string, data []byte) error {
	// Past a limit the file could be written, but never read again.
	if _, err := Parse(data); err != nil {
		return fmt.Errorf("cannot write %s, which is left as it was: %w", path, err)
	}
	return textfile.WriteAtomic(path, data)
}

// Update loads the file, or starts an empty one, lets change alter it and saves it,
// all under a lock, so that updates from several processes all land. If change
// fails or alters nothing, the file is not touched.
func Update(path string, change func(*File) error) error {
	lock, err := acquire(path)
	if err != nil {
		return fmt.Errorf("cannot lock the baseline %s: %w", path, err)
	}
	defer lock.Close()
	file, err := Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = new(File), nil
	}
	if err != nil {
		return err
	}
	before, err := file.Bytes()
	if err != nil {
		return err
	}
	if err := change(file); err != nil {
		return err
	}
	after, err := file.Bytes()
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return write(path, after)
}
