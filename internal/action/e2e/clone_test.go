package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestTheReadmesFirstCommandsNeedNothingButAClone(t *testing.T) {
	if !isolated(t) {
		return
	}
	clone, installed := t.TempDir(), t.TempDir()
	shell(t, clone, `git clone -q "$ORIGIN" .`, "ORIGIN="+testkit.InRepository("."))
	block := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(testkit.ReadFile(t, filepath.Join(clone, "README.md")))
	if block == nil {
		t.Fatal("the README has no commands")
	}
	// Running every test from within one of them would show nothing more.
	commands := strings.ReplaceAll(block[1], "go test ./...", "go list -test -deps ./... >/dev/null")
	testkit.WantIn(t, shell(t, clone, commands, "GOBIN="+installed), "Verdict: pass", "Verdict: regression", "Verdict: reroute")
	if changed := shell(t, clone, "git status --short"); changed != "" {
		t.Errorf("the clone has changed:\n%s", changed)
	}

	own := shell(t, t.TempDir(), `PATH=$INSTALLED:$PATH; tokenlag record; tokenlag check; tokenlag init`,
		"INSTALLED="+installed, "CHAT_URL="+newEndpoint(t).url, "MODEL_ID=sim", "API_KEY=")
	testkit.WantIn(t, own, "Recorded 1 round", "Pass", "Wrote 5 files")
}
