package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestAgainstRefOnRealLlamaCpp(t *testing.T) {
	server := testkit.Serve(t, "llama", 4, "tiny")
	t.Chdir(t.TempDir())
	old, reworded := strings.Repeat("Answer as a careful clerk would. ", 4), strings.Repeat("Reply like a patient agent does. ", 4)
	testkit.WriteFile(t, "tokenlag.toml", fmt.Sprintf("[endpoint]\nurl = %q\nmodel = 'tiny'\n"+
		"[[probe]]\nname = 'chat'\nsystem_file = 'system.md'\nprompt = 'Hi'\nmax_tokens = 8\n", server.URL))
	testkit.WriteFile(t, "system.md", old)
	for _, args := range []string{"init -q -b main", "add .", "-c user.name=Test -c user.email=test@example.com commit -q -m old"} {
		testkit.Must(t, exec.Command("git", strings.Fields(args)...).Run())
	}
	growth := func(system string, want exit.Code) float64 {
		testkit.WriteFile(t, "system.md", system)
		var stdout, stderr strings.Builder
		var result checkJSON
		code := run(t.Context(), []string{"check", "--against-ref", "main", "--format", "json"}, testkit.Env(nil), &stdout, &stderr)
		if err := json.Unmarshal([]byte(stdout.String()), &result); err != nil || code != want {
			t.Fatalf("exit code %d, want %d:\n%s%s", code, want, stdout.String(), stderr.String())
		}
		edit := result.Edits[0]
		t.Logf("%s\n%+v\n%+v", result.Headline, *edit.Before, *edit.After)
		if edit.Changes[0] != "system" || edit.After.TokensEstimated {
			t.Errorf("%+v", edit)
		}
		return edit.After.InputTokens / edit.Before.InputTokens
	}
	if tokens := growth(strings.Repeat(old, 10), exit.Failed); tokens < 4 {
		t.Errorf("the tokens grew only %.1f times", tokens)
	}
	if tokens := growth(reworded, exit.OK); tokens < 0.9 || tokens > 1.1 {
		t.Errorf("a rewording has %.2f times the tokens", tokens)
	}
}
