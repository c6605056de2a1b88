// Package scaffold writes the suite and the workflows that a repository starts from.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/BurntSushi/toml"
)

// DefaultAction is what the workflows use unless told otherwise.
const DefaultAction = "tokenlag/tokenlag@v1"

// BaselineWorkflow is the file name of the workflow that records and proposes a baseline.
const BaselineWorkflow = "tokenlag-baseline.yml"

// The stand-ins for an endpoint that was not given.
const (
	ExampleURL   = "https://api.example.com/v1"
	ExampleModel = "example-large"
)

// Options say what to write.
type Options struct {
	// Uses pick the workflows: pr, nightly, release or paired. None is the first three.
	Uses []string
	// Action is the workflows' "uses:", or only the part of it after the @.
	Action               string
	URL, Model, Protocol string
	// KeyVariable names the variable, and the secret, that holds the key. Empty needs none.
	KeyVariable string
	// Suite is where the suite goes.
	Suite string
	// SuiteInput and BaselineInput are passed to the Action. Empty leaves it its default.
	SuiteInput, BaselineInput string
}

// A File is one file to write.
type File struct {
	Path    string
	Content []byte
}

//go:embed templates
var templateFiles embed.FS

// Workflows are full of braces and TOML of brackets, hence the delimiters.
func parseTemplates() (*template.Template, error) {
	return template.New("").Delims("<%", "%>").
		Funcs(template.FuncMap{"toml": tomlString, "yaml": yamlString}).
		ParseFS(templateFiles, "templates/*.tmpl")
}

// Files returns the suite, followed by the workflows.
func Files(options Options) ([]File, error) {
	workflows, err := workflowsFor(options.Uses)
	if err != nil {
		return nil, err
	}
	options.URL, options.Model = cmp.Or(options.URL, ExampleURL), cmp.Or(options.Model, ExampleModel)
	data := struct {
		Options
		RunnerAction string
	}{Options: options}
	if data.Action, data.RunnerAction, err = entryPoints(options.Action); err != nil {
		return nil, err
	}
	templates, err := parseTemplates()
	if err != nil {
		return nil, err
	}

	var files []File
	render := func(name, path string) {
		var content bytes.Buffer
		err = errors.Join(err, templates.ExecuteTemplate(&content, name+".tmpl", data))
		files = append(files, File{Path: path, Content: content.Bytes()})
	}
	render("suite.toml", options.Suite)
	for _, name := range workflows {
		render(name+".yml", filepath.Join(".github", "workflows", "tokenlag-"+name+".yml"))
	}
	return files, err
}

// Write creates the file and its folder. It returns false, and changes nothing,
// when something of that name exists.
func (f File) Write() (written bool, err error) {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return false, err
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	_, err = file.Write(f.Content)
	if err = errors.Join(err, file.Close()); err != nil {
		// Half a file would be kept by the next try.
		return false, errors.Join(err, os.Remove(f.Path))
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

var (
	remoteAction = regexp.MustCompile(`^([\w.-]+/[\w./-]+)@([\w./+-]+)$`)
	bareRef      = regexp.MustCompile(`^@?(\w[\w.+-]*)$`)
)

// entryPoints returns the "uses:" of the container action and of the composite one.
func entryPoints(action string) (container, runner string, err error) {
	action = cmp.Or(strings.TrimSpace(action), DefaultAction)
	repository, _, _ := strings.Cut(DefaultAction, "@")
	if match := bareRef.FindStringSubmatch(action); match != nil {
		action = repository + "@" + match[1]
	}
	if match := remoteAction.FindStringSubmatch(action); match != nil {
		return action, match[1] + "/runner@" + match[2], nil
	}
	if strings.HasPrefix(action, "./") {
		return action, strings.TrimSuffix(action, "/") + "/runner", nil
	}
	return "", "", fmt.Errorf("--action-ref %q is not OWNER/REPO@REF, ./PATH or a version such as v1", action)
}
