package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const repositoryRoot = "../../.."

type workflow struct {
	Permissions map[string]string
	Concurrency struct{ Group string }
	Jobs        map[string]struct {
		If    string
		Steps []struct{ ID, Run string }
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func everyWorkflow(t *testing.T, options Options) []file {
	t.Helper()
	options.Uses = []string{"pr", "nightly", "release"}
	server, err := serverNamed(options.Server)
	must(t, err)
	files, err := newWorkflows(options, server, suite.Suite{Endpoint: suite.Endpoint{APIKeyEnv: "API_KEY"}})
	must(t, err)
	return files
}

func fromRepository(t *testing.T, patterns ...string) []file {
	t.Helper()
	var files []file
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(repositoryRoot, pattern))
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			content, err := os.ReadFile(path)
			must(t, err)
			relative, err := filepath.Rel(repositoryRoot, path)
			must(t, err)
			files = append(files, file{path: relative, content: content})
		}
	}
	return files
}

func TestActionlint(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal("CI has to install actionlint")
	} else if err != nil {
		t.Skip("actionlint is not installed")
	}
	// Beside action.yml, "uses: ./" has actionlint check every input and output too.
	action := fromRepository(t, "action.yml", "Dockerfile", "runner/action.yml")
	for name, files := range map[string][]file{
		"this repository":            fromRepository(t, ".github/workflows/*.yml"),
		"init":                       everyWorkflow(t, Options{}),
		"init for Enterprise Server": everyWorkflow(t, Options{Action: "./", Server: "enterprise"}),
		"init for Gitea":             everyWorkflow(t, Options{Action: "./runner", Server: "gitea", Baseline: "my base.json"}),
		"init for an app":            everyWorkflow(t, Options{Action: "./", App: App{Start: "npm start"}}),
		"init for an app on Gitea":   everyWorkflow(t, Options{Action: "./", Server: "gitea", App: App{Start: "npm start"}}),
		"init with flags":            everyWorkflow(t, Options{Action: "./", Suite: "my: suite #1.toml", Baseline: "ci/base.json"}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for _, f := range slices.Concat(files, action, []file{{path: ".git/HEAD"}}) {
				_, err := f.create()
				must(t, err)
			}
			if output, err := exec.CommandContext(t.Context(), "actionlint").CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func TestWorkflowsAreSafeByDefault(t *testing.T) {
	for _, f := range slices.Concat(everyWorkflow(t, Options{}), everyWorkflow(t, Options{Server: "gitea"}),
		everyWorkflow(t, Options{App: App{Start: "npm start"}}), fromRepository(t, ".github/workflows/*.yml")) {
		var parsed workflow
		must(t, yaml.Unmarshal(f.content, &parsed))
		if parsed.Concurrency.Group == "" || parsed.Permissions == nil {
			t.Errorf("%s lacks a concurrency group or permissions", f.path)
		}
		for scope, level := range parsed.Permissions {
			if level != "read" {
				t.Errorf("%s gives every job %s: %s", f.path, scope, level)
			}
		}
		for name, job := range parsed.Jobs {
			for _, step := range job.Steps {
				if strings.Contains(step.Run, "${{") {
					t.Errorf("%s: job %s pastes an expression into a script", f.path, name)
				}
			}
		}
	}
}

func TestFilterSkipsOnlyUnrelatedChanges(t *testing.T) {
	for _, tool := range []string{"bash", "git"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("%s is not installed", tool)
		}
	}
	var pr workflow
	must(t, yaml.Unmarshal(everyWorkflow(t, Options{})[0].content, &pr))
	if condition := pr.Jobs["latency"].If; !regexp.MustCompile(`!cancelled\(\) && .*related != 'false'`).MatchString(condition) {
		t.Errorf("the check would not run after a failed filter: %s", condition)
	}
	const commit = `commit() { for f; do mkdir -p "$(dirname "$f")"; echo x >>"$f"; done; git add .
  git -c user.name=t -c user.email=t@example.com commit -qm c; }
base() { commit "$@"; BASE=$(git rev-parse HEAD); }
pull() { git checkout -qb pull; commit "$@"; PULL_HEAD=$(git rev-parse HEAD); git checkout -q -; }
merge() { git -c user.name=t -c user.email=t@example.com merge -q --no-ff --no-edit "$1"; }`
	tests := map[string]struct {
		history string
		skips   bool
	}{
		"documentation":                 {"base main.go; commit README.md docs/a.md", true},
		"documentation in two commits":  {"base main.go; commit docs/a.md; commit README.md", true},
		"code and documentation":        {"base main.go; commit README.md main.go", false},
		"code before the last commit":   {"base a; commit main.go; commit README.md", false},
		"code moved into the documents": {"base main.go docs/a.md; git mv main.go docs; commit README.md", false},
		"a prompt":                      {"base main.go; commit prompts/system.md", false},
		"a prompt among the documents":  {`echo 'system_file = "docs/é.md"' >tokenlag.toml; base a; commit README.md docs/é.md`, false},
		"code that main has gained":     {"base a; pull README.md; commit main.go; merge pull", true},
		"code in a merge":               {"base a; pull main.go; commit README.md; merge pull", false},
		"a head that is a merge":        {"base a; pull README.md; commit main.go; merge pull; PULL_HEAD=$(git rev-parse HEAD)", false},
		"an event without a base":       {"commit a; commit README.md", false},
		"a base that cannot be fetched": {"commit a; commit README.md; BASE=0123456789012345678901234567890123456789", false},
		"a checkout of the base itself": {"base a", false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			output := filepath.Join(t.TempDir(), "output")
			script := strings.Join([]string{commit, "git init -q; git remote add origin .", test.history, pr.Jobs["changes"].Steps[1].Run},
				"\n")
			shell := exec.CommandContext(t.Context(), "bash", "-e", "-c", script)
			shell.Dir, shell.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "GITHUB_OUTPUT=" + output}
			if log, err := shell.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, log)
			}
			if got, _ := os.ReadFile(output); (string(got) == "related=false\n") != test.skips {
				t.Errorf("the filter's output is %q", got)
			}
		})
	}
}

func TestOtherServersGetNothingThatTheyRefuse(t *testing.T) {
	for server, refused := range map[string][]string{"enterprise": {"-artifact@"}, "Gitea": {"-artifact@", "propose", "gh workflow"}} {
		for _, f := range everyWorkflow(t, Options{Server: server}) {
			testkit.WantNotIn(t, string(f.content), refused...)
		}
	}
	if _, err := Write(Options{Server: "gitlab"}); err == nil || !strings.Contains(err.Error(), "enterprise or gitea") {
		t.Errorf("an unknown server: %v", err)
	}
}

func TestGiteasOwnFolderIsUsedOnlyWhereItExists(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, folder := range []string{".github", ".gitea"} {
		must(t, os.MkdirAll(filepath.Join(folder, "workflows"), 0o777))
		if path := everyWorkflow(t, Options{Server: "gitea"})[0].path; !strings.HasPrefix(path, folder) {
			t.Errorf("with %s, init writes %s", folder, path)
		}
	}
}
