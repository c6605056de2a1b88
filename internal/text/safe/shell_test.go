package safe

import (
	"slices"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestShellWordQuotesOnlyWhereItMust(t *testing.T) {
	for value, want := range map[string]string{
		"runs/a-1.jsonl": "runs/a-1.jsonl", "": "''", "my file": "'my file'", "a$(b)c": "'a$(b)c'", "it's": `'it'\''s'`, "=ls": "'=ls'",
	} {
		if got := ShellWord(value); got != want {
			t.Errorf("ShellWord(%q) = %s, want %s", value, got, want)
		}
	}
}

func TestAShellWordSurvivesTheLogAndAShell(t *testing.T) {
	for _, value := range testkit.AwkwardNames {
		if got := testkit.ShellWords(t, Line("tokenlag "+ShellWord(value))); !slices.Equal(got, []string{"tokenlag", value}) {
			t.Errorf("%q arrives as %q", value, got)
		}
	}
}
