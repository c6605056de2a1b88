package suite

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnEditSendsThePromptsThatItChanged(t *testing.T) {
	withPrompts := func(prompts string) Suite {
		const text = "[endpoint]\nurl = 'http://a.test'\nmodel = 'm'\n[gate]\nruns = 4\n[[probe]]\nname = 'p'\nprompts_file = 'p.jsonl'"
		lines := `"` + strings.Join(strings.Fields(prompts), "\"\n\"") + `"`
		file, err := Parse("suite", []byte(text), func(string) ([]byte, error) { return []byte(lines), nil })
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	for now, want := range map[string]string{
		"a b c d e f":   "a/a b/b c/c d/d",
		"a b c d e F":   "f/F f/F f/F f/F",
		"a B c d E f":   "b/B e/E b/B e/E",
		"a b c d e f g": "a/g a/a b/b c/c",
		"b c d e f":     "b/b c/c d/d e/e",
		"x a b c d e F": "f/x f/F f/x f/F",
		"A B C D E f":   "a/A b/B c/C d/D, not all",
	} {
		settings := Settings{Suite: withPrompts(now), Getenv: func(string) string { return "" }}.Against(withPrompts("a b c d e f"))
		probe := settings.Probes[0]
		var pairs []string
		for run := 1; run <= 4; run++ {
			before, after := probe.Earlier().ForRun(run).Work(), probe.ForRun(run).Work()
			pairs = append(pairs, fmt.Sprint(before.Messages[0].Content, "/", after.Messages[0].Content))
			if before.Line != after.Line {
				t.Errorf("%s: run %d is of the lines %d and %d", now, run, before.Line, after.Line)
			}
		}
		got := strings.Join(pairs, " ")
		if settings.Uncompared() != nil {
			got += ", not all"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", now, got, want)
		}
	}
}
