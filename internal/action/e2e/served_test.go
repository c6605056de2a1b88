package e2e

import (
	"os"
	"testing"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

// chatApp names the folder of the app, with its lock file and the packages in npm's cache.
const chatApp = "TOKENLAG_CHAT_APP"

// installChatApp has to come before isolation, which leaves no network.
func installChatApp(t *testing.T) {
	testkit.RequireRig(t)
	testkit.RequirePrograms(t, "act", "node", "npm")
	folder := t.TempDir()
	testkit.Must(t, os.CopyFS(folder, os.DirFS("testdata/chat")))
	// The cache has to hold what npm ci asks for, which is not all that npm install does.
	shell(t, folder, "npm install --package-lock-only --no-audit; npm ci --ignore-scripts --no-audit; rm -r node_modules")
	t.Setenv(chatApp, folder)
	t.Setenv("npm_config_offline", "true")
}

func TestOneCommitFromInitToACommentOnASlowerAppUnderAct(t *testing.T) {
	if os.Getenv(inside) == "" {
		installChatApp(t)
	}
	if !isolated(t, "act") {
		return
	}
	p, api := newEmptyProject(t), fakegithub.New(t.Cleanup)
	testkit.Must(t, os.CopyFS(p.folder, os.DirFS(os.Getenv(chatApp))))
	stale := p.commit("README.md")
	base := p.commit("README.md")

	// One commit sets the gate up and adds half a second, so its base has no suite.
	head := p.shell(`git checkout -qb feature ` + stale + `
		tokenlag init --start "npm start" --build "npm ci --no-audit" --upstream --protocol ai-sdk --action-ref acme/tokenlag@v1 >/dev/null
		sed -i 's/retrievalMillis = 0/retrievalMillis = 500/' app.mjs
		git add .; git commit -qm "Retrieve first"; git rev-parse HEAD`)
	p.shell("git checkout -qb merge main; git merge -q --no-edit feature")
	pull := api.AddIssue(fakegithub.Issue{Head: "feature", Base: "main"})
	run := p.onFakeGitHub(api, "pull_request", "tokenlag-pr.yml")
	run.Ref, run.Event = "refs/pull/1/merge", object{"action": "opened", "pull_request": object{
		"number": pull.Number, "base": object{"ref": "main", "sha": stale}, "head": object{"ref": "feature", "sha": head},
	}}
	wantComment := func(words ...string) {
		t.Helper()
		if len(api.Comments) != 1 {
			t.Fatalf("there are %d comments, want 1", len(api.Comments))
		}
		t.Log(api.Comments[0].Body)
		testkit.WantIn(t, api.Comments[0].Body, words...)
	}

	p.want(run, fails, "verdict=regression")
	wantComment("Regression", "the label `tokenlag-accept`", "against `"+base[:10])

	pull.Labels, run.Event["action"] = []string{"tokenlag-accept"}, "labeled"
	p.want(run, passes, "verdict=pass")
	wantComment("Accepted slowdown")
}
