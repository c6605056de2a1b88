package upstream

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// Each program in testdata/sdks finds the model by the environment alone, and asserts what it gets.
// It runs through the relay, whose record must agree with that of the scripted model behind it.
func TestRealSDKs(t *testing.T) {
	testkit.RequireRig(t)
	folder := t.TempDir()
	testkit.Must(t, os.CopyFS(folder, os.DirFS("testdata/sdks")))
	run := func(t *testing.T, environ []string, program string, args ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir, command.Env = folder, environ
		if log, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, log)
		}
	}
	run(t, nil, "npm", "install", "--ignore-scripts", "--no-audit")
	for _, sdk := range []string{"openai", "anthropic", "genai", "ai"} {
		t.Run(sdk, func(t *testing.T) {
			script := suite.Upstream{TTFT: 5 * ms, Gap: ms, Tokens: 5, ToolSteps: 2}
			direct := start(t, script, Network{})
			run(t, direct.Env(os.Environ()), "node", sdk+".mjs")

			behind := start(t, script, Network{})
			relay := start(t, suite.Upstream{URL: behind.URL()}, Network{})
			run(t, relay.Env(behind.Env(os.Environ())), "node", sdk+".mjs")
			settle(relay)
			scripted, relayed := allCalls(behind), allCalls(relay)
			for i := range min(len(scripted), len(relayed)) {
				if relayed[i].Estimated {
					relayed[i].OutputTokens = scripted[i].OutputTokens
				}
			}
			ignored := cmp.Options{cmpopts.IgnoreTypes(time.Time{}), cmpopts.IgnoreFields(Call{}, "Lacking", "Estimated")}
			if diff := cmp.Diff(scripted, relayed, ignored); diff != "" {
				t.Errorf("calls (-scripted +relayed):\n%s", diff)
			}
			t.Logf("%d calls", len(allCalls(direct)))
		})
	}
}
