package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// startApp runs an app of the working directory until the test ends, and returns its URL.
func startApp(t *testing.T, args ...string) string {
	t.Helper()
	app := exec.CommandContext(t.Context(), "node", args...)
	app.Stderr = os.Stderr
	output, err := app.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, app.Start())
	t.Cleanup(func() { _ = app.Wait() })
	url, err := bufio.NewReader(output).ReadString('\n')
	testkit.Must(t, err)
	return strings.TrimSpace(url)
}

// installChatApps moves the test to a folder that has the apps, and the packages that they need.
func installChatApps(t *testing.T) {
	t.Helper()
	testkit.RequireRig(t)
	t.Chdir(t.TempDir())
	testkit.Must(t, os.CopyFS(".", os.DirFS(testkit.InRepository("cmd/tokenlag/testdata/aisdk"))))
	if log, err := exec.CommandContext(t.Context(), "npm", "install", "--ignore-scripts").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
}

func TestMoreToolStepsFailAnAppOnTheRealAISDK(t *testing.T) {
	installChatApps(t)
	script := upstream.Config{TTFT: 150 * time.Millisecond, Gap: 10 * time.Millisecond, Chunks: 10}
	model := upstream.New(script)
	modelURL := testkit.OnLoopback(t.Cleanup)(model) + "/v1"
	tokenlag := func(want exit.Code, url, probes string, args ...string) string {
		t.Helper()
		testkit.WriteFile(t, "tokenlag.toml", "[endpoint]\nurl = \""+url+"\"\nprotocol = \"ai-sdk\"\n"+probes)
		var stdout, stderr strings.Builder
		if code := run(t.Context(), args, testkit.Env(nil), &stdout, &stderr); code != want {
			t.Fatalf("%v: exit code %d, want %d:\n%s%s", args, code, want, &stdout, &stderr)
		}
		if want == exit.Inconclusive {
			return stderr.String()
		}
		return stdout.String()
	}

	oneStep := startApp(t, "app.mjs", modelURL, "1")
	tokenlag(exit.OK, oneStep, "", "record", "--runs", "12")
	tokenlag(exit.OK, oneStep, "", "check", "--runs", "12")
	var result checkJSON
	output := tokenlag(exit.Failed, startApp(t, "app.mjs", modelURL, "4"), "", "check", "--runs", "12", "--format", "json")
	testkit.Must(t, json.Unmarshal([]byte(output), &result))
	metrics := result.Probes[0].Metrics
	t.Logf("%s\nttft %+v\ntotal %+v", result.Headline, metrics[metric.TTFT], metrics[metric.Total])
	if metrics[metric.Total].Status != gate.Regressed || metrics[metric.TTFT].Status == gate.Regressed {
		t.Errorf("the first tool call comes as early as before, and only the whole answer later:\n%s", output)
	}

	const history = `[[probe]]
name = "follow-up"
messages = [{ role = "user", content = "Hello" }, { role = "assistant", content = "Hi." }, { role = "user", content = "And now?" }]`
	tokenlag(exit.OK, oneStep, history, "probe", "--runs", "1")

	script.FailShare = 1
	model.Set(script)
	testkit.WantIn(t, tokenlag(exit.Inconclusive, oneStep, "", "probe", "--runs", "1"), "the stream reported an error")
}
