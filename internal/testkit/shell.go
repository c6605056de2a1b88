package testkit

import (
	"os/exec"
	"strings"
	"testing"
)

// AwkwardNames mean something to a shell, a list, a flag parser, Markdown or a runner's log.
var AwkwardNames = []string{
	"short, cached", `say "hi"`, `"quoted"`, "it's", "two  spaces", "-x", "--reset", "=ls", "@file", "$(false) `false` $HOME !! *",
	`back\slash`, "```", "##[error]", "::warning::", "no\u00a0break", "two\n\tlines", "日本語",
}

// ShellWords returns the words that bash makes of a printed command.
func ShellWords(t testing.TB, command string) []string {
	t.Helper()
	RequirePrograms(t, "bash")
	shell := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\0' `+command)
	shell.Dir = t.TempDir()
	printed, err := shell.Output()
	if err != nil {
		t.Fatalf("bash cannot read %s: %v", command, err)
	}
	return strings.Split(strings.TrimSuffix(string(printed), "\x00"), "\x00")
}

// RequirePrograms skips the test unless all of them are on the PATH.
func RequirePrograms(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			t.Skipf("%s is not installed", name)
		}
	}
}
