package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// The limits on a suite.
const (
	maxSuiteSize = 4 << 20
	maxNesting   = 64
	maxKeys      = 100_000
	maxKeySize   = 1024
	// maxNamedSize bounds the files that a suite names, each and together.
	maxNamedSize = 64 << 20
)

// Read reads a suite from the disk. See Source.Read.
func Read(path string) (Suite, error) { return Source{}.Read(path) }

// Parse is Read for a suite that is in memory; name is for messages. readFile
// fetches a file by the name that the suite gives it: relative to the suite, with slashes.
func Parse(name string, data []byte, readFile func(name string) ([]byte, error)) (Suite, error) {
	files := namedFiles{fetch: readFile}
	return decoder{name: name, readFile: files.read, readPrompt: files.read}.parse(data)
}

func (d decoder) parse(data []byte) (Suite, error) {
	name := d.name
	text, err := cleanText(name, data, maxSuiteSize)
	if err != nil {
		return Suite{}, err
	}
	if d.lines, err = locateKeys(text); err != nil {
		return Suite{}, fmt.Errorf("%s:%w", name, err)
	}
	var table map[string]any
	if _, err := toml.Decode(text, &table); err != nil {
		return Suite{}, syntaxError(name, text, err)
	}
	suite := Default()
	if err := d.decode(place{}, table, reflect.ValueOf(&suite).Elem()); err != nil {
		return Suite{}, err
	}
	return suite, nil
}

// cleanText gives the same text however the file was saved.
func cleanText(name string, data []byte, limit int64) (string, error) {
	data, err := textfile.Decode(data, limit)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if line := textfile.NotUTF8Line(text); line > 0 {
		return "", fmt.Errorf("%s:%d: %w", name, line, textfile.ErrNotUTF8)
	}
	if line := textfile.ConflictLine(text); line > 0 {
		return "", fmt.Errorf("%s:%d: %w (or indent it, if a prompt is meant to hold one)", name, line, textfile.ErrConflict)
	}
	return text, nil
}

// namedFiles reads the files that a suite names, each once.
type namedFiles struct {
	fetch func(name string) ([]byte, error)
	texts map[string][]byte
	// size counts every use, since each probe keeps its own copy.
	size int
}

func (f *namedFiles) read(name string) ([]byte, error) {
	if f.texts == nil {
		f.texts = map[string][]byte{}
	}
	name = withSlashes(name)
	text, known := f.texts[name]
	if !known {
		var err error
		if text, err = f.load(name); err != nil {
			return nil, err
		}
		f.texts[name] = text
	}
	if f.size += len(text); f.size > maxNamedSize {
		return nil, fmt.Errorf("the files that the suite names exceed the limit of %s together: split the suite", textfile.Size(maxNamedSize))
	}
	return text, nil
}

func withSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// lfsPointer starts what Git keeps in place of a file in Git LFS.
const lfsPointer = "version https://git-lfs.github.com/spec/"

func (f *namedFiles) load(name string) ([]byte, error) {
	if strings.Contains(name, "\n") {
		return nil, errors.New("must be the name of a file, not its text")
	}
	data, err := f.fetch(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s; the name is relative to the suite", name)
	} else if err != nil {
		return nil, err
	}
	text, err := cleanText(name, data, maxNamedSize)
	if strings.HasPrefix(text, lfsPointer) {
		return nil, fmt.Errorf("%s is only a pointer into Git LFS: run `git lfs pull`, or commit the file without LFS", name)
	}
	// Editors add and drop these unseen, and the request must not change with them.
	return []byte(strings.TrimRight(text, " \t\n")), err
}
