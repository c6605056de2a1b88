package scaffold

import (
	"maps"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tokenlag/tokenlag/internal/suite"
)

const twoEndpoints = `
[endpoint]
url = "http://localhost:8000/v1"
[endpoints.hosted]
url = "https://api.example.com/v1"
api_key_env = "API_KEY"
[[probe]]
shape = "long-answer"
[[probe]]
shape = "long-prompt"
endpoint = "hosted"
`

func TestEachStepThatMeasuresGetsEveryKeyForItsOwnEndpoint(t *testing.T) {
	given, err := suite.Parse("suite", []byte(twoEndpoints), os.ReadFile)
	must(t, err)
	uses := []string{"pr", "nightly", "release"}
	files, err := newWorkflows(Options{Uses: uses}, GitHub, given)
	must(t, err)
	served, err := newWorkflows(Options{Uses: uses, App: App{Start: "npm start"}}, Enterprise, given)
	must(t, err)
	for _, f := range append(files, served...) {
		var parsed struct {
			Jobs map[string]struct {
				Steps []struct {
					Uses      string
					Env, With map[string]string
				}
			}
		}
		must(t, yaml.Unmarshal(f.content, &parsed))
		measuring := 0
		for _, job := range parsed.Jobs {
			for _, step := range job.Steps {
				if !strings.Contains(step.Uses, "/tokenlag") || step.With["ledger"] != "" {
					continue
				}
				measuring++
				if !maps.Equal(step.Env, map[string]string{"API_KEY": "${{ secrets.API_KEY }}"}) || step.With["api-key"] != "" {
					t.Errorf("%s passes %v, and %q to [endpoint]", f.path, step.Env, step.With["api-key"])
				}
			}
		}
		if measuring == 0 {
			t.Errorf("%s has no step that measures", f.path)
		}
	}
}

func TestTheSuiteOfAChatAppHasNoModelAndNoTools(t *testing.T) {
	t.Chdir(t.TempDir())
	setup, err := Write(Options{URL: "https://chat.example.com/api/chat", Protocol: "ai-sdk"})
	must(t, err)
	must(t, setup.Unreadable)
	if setup.Suite.Endpoint.Model != "" || setup.IsExample() || len(setup.Suite.Probes) != 2 {
		t.Errorf("got %+v", setup.Suite)
	}
}
