package action

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

type metadata struct {
	Inputs  map[string]struct{ Description, Default string }
	Outputs map[string]struct{ Description, Value string }
	Runs    struct {
		Steps []struct {
			Uses string
			Env  map[string]string
		}
	}
}

func readMetadata(t *testing.T, path string) (m metadata) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(testkit.ReadFile(t, testkit.InRepository(path))), &m); err != nil {
		t.Fatal(err)
	}
	return m
}

func wantSame(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-action.yml +other):\n%s", what, diff)
	}
}

func TestCodeMatchesActionYML(t *testing.T) {
	declared := readMetadata(t, "action.yml")
	want, read := map[string]string{}, map[string]string{}
	for name, input := range declared.Inputs {
		want[name] = input.Default
	}
	want["github-token"], want["matrix"] = "", "" // only the runner knows their defaults
	if _, err := readInputs(func(name string) string {
		read[name] = defaults[name]
		return ""
	}); err != nil {
		t.Error(err)
	}
	wantSame(t, "the inputs that the code reads, with their defaults", want, read)

	set := newWorkflow(t).step(with{}).outputs
	wantSame(t, "the outputs that the code sets", slices.Sorted(maps.Keys(declared.Outputs)), slices.Sorted(maps.Keys(set)))
}

func TestRunnerEntryPointMatchesActionYML(t *testing.T) {
	declared, runner := readMetadata(t, "action.yml"), readMetadata(t, "runner/action.yml")
	wantSame(t, "inputs", declared.Inputs, runner.Inputs)

	env := map[string]string{"TOKENLAG_ON_RUNNER": "true", "MSYS2_ENV_CONV_EXCL": "*"}
	for name := range declared.Inputs {
		env["INPUT_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = "${{ inputs." + name + " }}"
	}
	wantSame(t, "the last step's variables", env, runner.Runs.Steps[len(runner.Runs.Steps)-1].Env)

	for name, output := range declared.Outputs {
		output.Value = "${{ steps.tokenlag.outputs." + name + " }}"
		declared.Outputs[name] = output
	}
	wantSame(t, "outputs", declared.Outputs, runner.Outputs)
}

func TestRunnerEntryPointNamesActionsByCommit(t *testing.T) {
	pinned := regexp.MustCompile(`@[0-9a-f]{40}$`)
	for _, step := range readMetadata(t, "runner/action.yml").Runs.Steps {
		if step.Uses != "" && !pinned.MatchString(step.Uses) {
			t.Errorf("a repository that demands commits would refuse %s", step.Uses)
		}
	}
}

func TestDocsMatchActionYML(t *testing.T) {
	declared := readMetadata(t, "action.yml")
	var want []string
	for name, input := range declared.Inputs {
		row := fmt.Sprintf("| `%s` | `%s` | %s |", name, input.Default, input.Description)
		want = append(want, strings.Replace(row, " `` ", " ", 1))
	}
	for name, output := range declared.Outputs {
		want = append(want, fmt.Sprintf("| `%s` | %s |", name, output.Description))
	}
	page := testkit.ReadFile(t, testkit.InRepository("docs/action.md"))
	tables := regexp.MustCompile(`(?s)\n## Inputs\n.*\n## Outputs\n.*?\n## `).FindString(page)
	rows := regexp.MustCompile("(?m)^\\| `.*$").FindAllString(tables, -1)
	wantSame(t, "the tables of docs/action.md", slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(rows)))
}
