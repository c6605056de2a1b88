package scaffold

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/suite"
)

func TestUsesPickWorkflows(t *testing.T) {
	for uses, want := range map[string][]string{
		"":                 {"tokenlag-pr.yml", NightlyWorkflow, "tokenlag-release.yml", BaselineWorkflow},
		"Pull-Request pr":  {"tokenlag-pr.yml", BaselineWorkflow},
		"Paired pr":        {PullWorkflow},
		"paired   nightly": {PullWorkflow, NightlyWorkflow, BaselineWorkflow},
	} {
		options := Options{Uses: strings.Fields(uses)}
		options.App, _ = chosenApp(options)
		files, err := newWorkflows(options, GitHub, suite.Default())
		must(t, err)
		var got []string
		for _, f := range files {
			got = append(got, filepath.Base(f.path))
		}
		if !slices.Equal(got, want) {
			t.Errorf("--for %q writes %v", uses, got)
		}
	}
}

func TestEntryPoints(t *testing.T) {
	for action, want := range map[string][2]string{
		"":                                     {DefaultAction, "tokenlag/tokenlag/runner@v1"},
		"v1.2.3":                               {"tokenlag/tokenlag@v1.2.3", "tokenlag/tokenlag/runner@v1.2.3"},
		"acme/fork@try/this":                   {"acme/fork@try/this", "acme/fork/runner@try/this"},
		"./":                                   {"./", "./runner"},
		"./tools/tokenlag":                     {"./tools/tokenlag", "./tools/tokenlag/runner"},
		"acme/fork/runner@v1":                  {"acme/fork/runner@v1", "acme/fork/runner@v1"},
		"acme/runner@v1":                       {"acme/runner@v1", "acme/runner/runner@v1"},
		"./runner/":                            {"./runner/", "./runner"},
		"https://git.example.com/acme/fork@v1": {"https://git.example.com/acme/fork@v1", "https://git.example.com/acme/fork/runner@v1"},
		"acme/fork":                            {},
		"acme/fork@v1\nx: y":                   {},
	} {
		container, runner, err := entryPoints(action)
		if got := [2]string{container, runner}; got != want || (err != nil) != (want[0] == "") {
			t.Errorf("entryPoints(%q) = %q, %v", action, got, err)
		}
	}
}
