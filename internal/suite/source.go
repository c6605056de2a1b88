package suite

import (
	"fmt"
	"path/filepath"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A Source is where a suite and the files that it names are read. The zero value is the disk.
type Source struct {
	// Name says in messages where that is, such as "the base branch".
	Name string
	// Fetch returns a file, or an error that matches fs.ErrNotExist.
	Fetch func(path string) ([]byte, error)
	// MaySend, if set, is asked about each file whose text would go into a request, before it is read.
	MaySend func(path string) error
}

// MaxFileSize is the most that a Source need fetch of one file.
const MaxFileSize = maxNamedSize

// Read reads a suite and the files that it names. For a missing suite, and only
// for that, the error matches fs.ErrNotExist.
func (s Source) Read(path string) (Suite, error) { return s.read(path, true) }

// ReadRequests is Read for a suite that only says what to ask. Its endpoints' files, such as certificates, stay unread.
func (s Source) ReadRequests(path string) (Suite, error) { return s.read(path, false) }

// ReadEndpoints is Read for a suite that only says where requests go. No other file is read.
func (s Source) ReadEndpoints(path string) (Suite, error) {
	data, err := s.fetch(path, maxSuiteSize)
	if err != nil {
		return Suite{}, err
	}
	suite, err := decoder{name: path}.parse(data)
	suite.place(path)
	return suite, err
}

func (s Source) read(path string, connects bool) (Suite, error) {
	of := ""
	if s.Name != "" {
		of = " of " + s.Name
	}
	data, err := s.fetch(path, maxSuiteSize)
	if err != nil {
		return Suite{}, fmt.Errorf("cannot read the suite%s: %w", of, err)
	}
	files := namedFiles{fetch: func(name string) ([]byte, error) { return s.fetch(beside(path, name), maxNamedSize) }}
	d := decoder{name: path + of, readPrompt: files.read}
	if connects {
		d.readFile = files.read
	}
	if s.MaySend != nil {
		d.readPrompt = func(name string) ([]byte, error) {
			if err := s.MaySend(beside(path, name)); err != nil {
				return nil, err
			}
			return files.read(name)
		}
	}
	suite, err := d.parse(data)
	suite.place(path)
	return suite, err
}

func (s Source) fetch(path string, limit int64) ([]byte, error) {
	if s.Fetch == nil {
		return textfile.Read(path, limit)
	}
	return s.Fetch(path)
}

// beside returns the path of a file that the suite at path names.
func beside(path, name string) string {
	if name = filepath.FromSlash(withSlashes(name)); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(path), name)
}
