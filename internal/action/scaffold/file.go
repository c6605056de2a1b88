package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/BurntSushi/toml"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tokenlag/tokenlag/internal/text/safe"
)

//go:embed templates
var templateFiles embed.FS

type file struct {
	path    string
	content []byte
}

// render fills in the named template, for a file at path.
func render(name, path string, data any) (file, error) {
	// Workflows are full of braces and TOML of brackets, hence the delimiters.
	templates, err := template.New("").Delims("<%", "%>").
		Funcs(template.FuncMap{"toml": tomlString, "yaml": yamlString, "shell": safe.ShellWord, "protocols": protocol.Choices}).
		ParseFS(templateFiles, "templates/*.tmpl")
	if err != nil {
		return file{}, err
	}
	var content bytes.Buffer
	err = templates.ExecuteTemplate(&content, name+".tmpl", data)
	return file{path: path, content: content.Bytes()}, err
}

// create writes the file and its folder. It returns false, and changes nothing,
// when something of that name exists.
func (f file) create() (written bool, err error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return false, err
	}
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	_, err = out.Write(f.content)
	if err = errors.Join(err, out.Close()); err != nil {
		// Half a file would be kept by the next try.
		return false, errors.Join(err, os.Remove(f.path))
	}
	return true, nil
}

var plainScalar = regexp.MustCompile(`^[\w./][\w./@-]*$`)

func yamlString(text string) string {
	if plainScalar.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func tomlString(text string) (string, error) {
	line, err := toml.Marshal(map[string]string{"v": text})
	return strings.TrimSpace(strings.TrimPrefix(string(line), "v = ")), err
}
