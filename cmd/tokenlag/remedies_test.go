package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakeround"
)

func TestAPrintedCommandRunsWhateverAProbeIsCalled(t *testing.T) {
	printed := regexp.MustCompile(`(?m)^ *tokenlag (record .*)$`)
	tokenlag := func(t *testing.T, want exit.Code, args ...string) string {
		t.Helper()
		var output strings.Builder
		if code := run(t.Context(), args, testkit.Env(nil), &output, &output); code != want {
			t.Fatalf("%q exits %d, not %d:\n%s", args, code, want, &output)
		}
		return output.String()
	}
	// Each of these prints a command that accepts the second round.
	for occasion, test := range map[string]struct {
		args  []string
		model string
		ttft  float64
		code  exit.Code
	}{
		"a slowdown":             {[]string{"check"}, "a", 900, exit.Failed},
		"a slowdown in Markdown": {[]string{"check", "--format", "markdown"}, "a", 900, exit.Failed},
		"a refused round":        {[]string{"record"}, "b", 200, exit.Inconclusive},
	} {
		for _, name := range testkit.AwkwardNames {
			t.Run(occasion+"/"+name, func(t *testing.T) {
				t.Chdir(t.TempDir())
				write := func(path string, day int, model string, ttft float64) {
					like := ledger.Row{Round: fmt.Sprint("day ", day), Time: time.Now().AddDate(0, 0, day-2), Tag: "local", Model: "m", ServedModel: model}
					testkit.Must(t, fakeround.Append(path, fakeround.Round{Like: like, Probes: []string{name}, Runs: 20, TTFT: ttft, Seed: uint64(day)}.Rows()))
				}
				write("old.jsonl", 0, "a", 200)
				write("-new rows.jsonl", 1, test.model, test.ttft)
				tokenlag(t, exit.OK, "record", "--ledger", "old.jsonl")
				output := tokenlag(t, test.code, append(test.args, "--ledger", "-new rows.jsonl")...)
				command := printed.FindStringSubmatch(output)
				if command == nil {
					t.Fatalf("no command in:\n%s", output)
				}
				testkit.WantIn(t, tokenlag(t, exit.OK, testkit.ShellWords(t, command[1])...), "Recorded 1 round")
			})
		}
	}
}
