package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const threadsSuite = `[endpoint]
protocol = "ai-sdk"
history = "server"
extra_body = { id = "{{thread}}" }

[[endpoint.setup]]
url = "/api/login"
body = '{"password": "${APP_PASSWORD}"}'
once = true

[[endpoint.setup]]
url = "/api/threads"
body = '{"title": "{{uuid}}"}'
keep = { thread = "id" }

[gate]
runs = 12

[[probe]]
name = "support"
turns = ["Where is order 1042?", "Can I change the address?", "Thank you."]
`

func TestAnAppOnTheRealAISDKWithALoginAndThreads(t *testing.T) {
	installChatApps(t)
	testkit.WriteFile(t, suite.DefaultFile, threadsSuite)
	modelWith := func(toolSteps int) string {
		script := upstream.Config{TTFT: 100 * time.Millisecond, Gap: 10 * time.Millisecond, Chunks: 5, ToolSteps: toolSteps}
		return testkit.OnLoopback(t.Cleanup)(upstream.New(script)) + "/v1"
	}
	tokenlag := func(t *testing.T, want exit.Code, args ...string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		env := testkit.Env(map[string]string{"APP_PASSWORD": "the password of the test"})
		if code := run(t.Context(), append(args, "--format", "json"), env, &stdout, &stderr); code != want {
			t.Fatalf("%v: exit code %d, want %d:\n%s%s", args, code, want, &stdout, &stderr)
		}
		return stdout.String()
	}
	base := startApp(t, "threads.mjs", modelWith(1), "{}")
	tokenlag(t, exit.OK, "record", "--url", base)

	for _, change := range []struct {
		name, settings string
		toolSteps      int
		want           exit.Code
		blamed         []string
		says           string
	}{
		{"nothing", `{}`, 1, exit.OK, nil, "Pass"},
		{"turns", `{"historyMillis": 200}`, 1, exit.Failed, []string{"support@later-turns: wait"}, "first token"},
		{"tool", `{"orderMillis": 500}`, 1, exit.Failed, []string{"support: tool", "support@later-turns: tool"}, "`getOrder`"},
		{"steps", `{}`, 4, exit.Failed, []string{"support: steps", "support@later-turns: steps"}, "steps 2 → 5"},
	} {
		t.Run(change.name, func(t *testing.T) {
			head := startApp(t, "threads.mjs", modelWith(change.toolSteps), change.settings)
			for _, sideBySide := range [][]string{nil, {"--against", base}} {
				result := tokenlag(t, change.want, append([]string{"check", "--url", head}, sideBySide...)...)
				t.Logf("%s %v: %s", change.settings, sideBySide, gjson.Get(result, "headline"))
				testkit.WantIn(t, gjson.Get(result, "headline").Str, change.says)
				if blamed := blamedIn(t, result); !slices.Equal(blamed, change.blamed) {
					t.Errorf("%s: got %q, want %q", change.settings, blamed, change.blamed)
				}
			}
		})
	}
}
