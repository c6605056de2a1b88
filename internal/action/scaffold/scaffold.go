// Package scaffold writes the suite and the workflows that a repository starts from.
package scaffold

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/view"
)

// DefaultAction is what the workflows use unless told otherwise.
const DefaultAction = "tokenlag/tokenlag@v1"

// The workflows that others refer to by their file names.
const (
	BaselineWorkflow = "tokenlag-baseline.yml"
	NightlyWorkflow  = "tokenlag-nightly.yml"
	PullWorkflow     = "tokenlag-pr.yml"
)

// The stand-ins for an endpoint that was not given.
const (
	exampleURL   = "https://api.example.com/v1"
	exampleModel = "example-large"
)

// Options say what to write. An empty field takes its default.
type Options struct {
	// Questions are what the users of an app ask, in the order of a conversation.
	Questions []string
	App       App
	// Uses pick the workflows: pr, nightly or release. None is all three, or pr alone for an app that is started.
	// The use paired is pr for such an app.
	Uses []string
	// Action is the workflows' "uses:", or only the part of it after the @.
	Action string
	// Server is github, enterprise or gitea.
	Server               string
	URL, Model, Protocol string
	Suite, Baseline      string
	// Key is never written. It is given so that a URL which holds it is refused.
	Key string
}

// A Setup is what a repository has after Write.
type Setup struct {
	Files  []view.InitFile
	Server Server
	// Suite is the new suite, or the one that was there.
	Suite     suite.Suite
	SuitePath string
	// App is the one that was asked for, which a suite that was there may lack.
	App App
	// Unreadable says why the suite that was there is no use.
	Unreadable error
}

// Write writes the files that are missing, below the working directory.
func Write(options Options) (Setup, error) {
	options.Suite, options.Baseline = cmp.Or(options.Suite, suite.DefaultFile), cmp.Or(options.Baseline, suite.DefaultBaseline)
	setup := Setup{SuitePath: options.Suite}
	var err error
	if setup.Server, err = serverNamed(options.Server); err != nil {
		return setup, err
	}
	if options.App, err = chosenApp(options); err != nil {
		return setup, err
	}
	setup.App = options.App
	fresh, err := newSuite(options)
	if err != nil {
		return setup, err
	}
	if setup.Suite, err = suite.Read(options.Suite); errors.Is(err, fs.ErrNotExist) {
		setup.Suite, err = suite.Parse(options.Suite, fresh.content, os.ReadFile)
	}
	setup.Unreadable = err
	workflows, err := newWorkflows(options, setup.Server, setup.Suite)
	if err != nil {
		return setup, err
	}
	for _, f := range append([]file{fresh}, workflows...) {
		written, err := f.create()
		if err != nil {
			return setup, err
		}
		setup.Files = append(setup.Files, view.InitFile{Path: filepath.ToSlash(f.path), Kept: !written})
	}
	return setup, nil
}

// IsExample reports whether the suite still has a stand-in for its URL or its model.
func (s Setup) IsExample() bool {
	return s.Suite.Endpoint.URL == exampleURL || s.Suite.Endpoint.Model == exampleModel
}

// workflowData is what the workflows' templates are given.
type workflowData struct {
	Action string
	// Served marks a suite with [serve].
	Served bool
	Server Server
	// KeyVariable is the suite's api_key_env, which also names the secret.
	KeyVariable     string
	TakesDefaultKey bool
	// OtherKeys are the variables that reach the step through its environment, each from the secret of that name.
	OtherKeys []string
	// Suite and Baseline are empty where the Action's default will do.
	Suite, Baseline string
}

func (d workflowData) SuitePath() string    { return cmp.Or(d.Suite, suite.DefaultFile) }
func (d workflowData) BaselinePath() string { return cmp.Or(d.Baseline, suite.DefaultBaseline) }

// Rounds numbers the rounds of a new baseline.
func (workflowData) Rounds() []int { return []int{1, 2, 3} }

// Checkout is the action that clones. Other servers' runners are often too old for the latest.
func (d workflowData) Checkout() string {
	if d.Server == GitHub {
		return "actions/checkout@v6"
	}
	return "actions/checkout@v4"
}

func newWorkflows(options Options, server Server, given suite.Suite) ([]file, error) {
	served := options.App.Start != "" || given.Serve != nil
	names, err := workflowsFor(options.Uses, served)
	if err != nil {
		return nil, err
	}
	data := workflowData{
		Server: server, Served: served,
		KeyVariable: given.Endpoint.APIKeyEnv, TakesDefaultKey: given.TakesDefaultKey(), OtherKeys: given.OtherKeyVariables(),
		Suite:    unlessDefault(options.Suite, suite.DefaultFile),
		Baseline: unlessDefault(options.Baseline, suite.DefaultBaseline),
	}
	var onRunner string
	if data.Action, onRunner, err = entryPoints(options.Action); err != nil {
		return nil, err
	}
	if served { // The container cannot run an app.
		data.Action = onRunner
	}
	files := make([]file, len(names))
	for i, name := range names {
		template := name
		if name == "baseline" && !server.HasArtifacts() {
			template = "baseline-one-job"
		} else if name == "pr" && served {
			template = "pr-served"
		}
		if files[i], err = render(template+".yml", filepath.Join(server.WorkflowFolder(), "tokenlag-"+name+".yml"), data); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// unlessDefault writes a path as a workflow needs it, or "" for the default one.
func unlessDefault(path, usual string) string {
	if here, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if relative, err := filepath.Rel(here, path); err == nil {
			path = relative
		}
	}
	if path = filepath.ToSlash(filepath.Clean(cmp.Or(path, usual))); path == usual {
		return ""
	}
	return path
}
