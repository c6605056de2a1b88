package runner

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestInput(t *testing.T) {
	runner := New(testkit.Env(map[string]string{
		"INPUT_API-KEY": " hyphens\n", "INPUT_API_KEY": "loses", "INPUT_ON_REROUTE": "fail", "INPUT_TAG": "  ",
	}), io.Discard)
	for name, want := range map[string]string{"api-key": "hyphens", "on-reroute": "fail", "tag": "", "url": ""} {
		if got := runner.Input(name); got != want {
			t.Errorf("Input(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestOutputOfSeveralLinesStaysOneOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	runner := New(testkit.Env(map[string]string{"GITHUB_OUTPUT": path}), io.Discard)
	if err := runner.SetOutput("ledger", "a\nEOF\nverdict=pass"); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	first, rest, _ := strings.Cut(string(data), "\n")
	delimiter, ok := strings.CutPrefix(first, "ledger<<")
	if want := "a\nEOF\nverdict=pass\n" + delimiter + "\n"; !ok || rest != want {
		t.Errorf("the output file holds %q", data)
	}
}

func TestFilesAreOptionalButMustBeWritable(t *testing.T) {
	runner := New(testkit.Env(map[string]string{"GITHUB_STEP_SUMMARY": t.TempDir()}), io.Discard)
	if err := runner.SetOutput("verdict", "pass"); err != nil {
		t.Errorf("without GITHUB_OUTPUT: %v", err)
	}
	if err := runner.AddSummary("text"); err == nil || !strings.Contains(err.Error(), "GITHUB_STEP_SUMMARY") {
		t.Errorf("a summary written to a folder gave %v", err)
	}
}

func TestCommandsEscapeTheirText(t *testing.T) {
	var log strings.Builder
	runner := New(testkit.Env(nil), &log)
	runner.Annotate(Warning, "a: b, c\n", "100%\n::error::x\r##[error]y")
	runner.Mask(" ")
	runner.Mask("two\nlines\n")
	want := "::warning title=a%3A b%2C c ::100%25%0A: :error::x ## [error]y\n::add-mask::two%0Alines\n"
	if log.String() != want {
		t.Errorf("got  %q\nwant %q", log.String(), want)
	}
}

func TestContextReadsTheChange(t *testing.T) {
	tests := map[string]struct {
		event, actor string
		want         *Change
	}{
		"push": {event: `{"ref":"refs/tags/v1"}`},
		"fork": {
			event: `{"number":7,"pull_request":{"labels":[{"name":"bug"}],
				"head":{"ref":"fix","sha":"h","repo":{"full_name":"other/app"}},
				"base":{"ref":"main","sha":"b","repo":{"full_name":"acme/app"}}}}`,
			want: &Change{Number: 7, Base: "b", BaseBranch: "main", HeadBranch: "fix", HeadSHA: "h", Labels: []string{"bug"}, Fork: true},
		},
		"own branch": {
			event: `{"pull_request":{"number":7,"head":{"repo":{"full_name":"Acme/App"}},"base":{"ref":"main"}}}`,
			want:  &Change{Number: 7, Base: "main", BaseBranch: "main"},
		},
		"missing fields":       {event: `{"pull_request":{"number":7,"head":{"repo":null}}}`, want: &Change{Number: 7}},
		"run by Dependabot":    {event: `{"pull_request":{}}`, actor: Dependabot, want: &Change{Dependabot: true}},
		"opened by Dependabot": {event: `{"pull_request":{"user":{"login":"dependabot[bot]"}}}`, want: &Change{Dependabot: true}},
		"merge queue": {
			event: `{"merge_group":{"base_sha":"b","base_ref":"refs/heads/main","head_sha":"h",
				"head_ref":"refs/heads/gh-readonly-queue/main/pr-12-0a1b"}}`,
			want: &Change{Number: 12, Queued: true, Base: "b", BaseBranch: "main", HeadSHA: "h"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "event.json")
			if err := os.WriteFile(path, []byte(test.event), 0o600); err != nil {
				t.Fatal(err)
			}
			run, err := New(testkit.Env(map[string]string{
				"GITHUB_EVENT_PATH": path, "GITHUB_REPOSITORY": "acme/app", "GITHUB_ACTOR": test.actor,
			}), io.Discard).Context()
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, run.Change); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestContextKeepsTheVariablesWhenTheEventIsMissing(t *testing.T) {
	run, err := New(testkit.Env(map[string]string{
		"GITHUB_EVENT_PATH": filepath.Join(t.TempDir(), "absent"), "GITHUB_REPOSITORY": "acme/app", "GITHUB_RUN_ID": "9",
	}), io.Discard).Context()
	if err == nil || run.RunURL() != "https://github.com/acme/app/actions/runs/9" {
		t.Errorf("got %+v, %v", run, err)
	}
}
