package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

const passes, fails = true, false

// The rig runs init's own suite, on a ref with no release, so it builds the Action.
func TestInitsWorkflowsUnderAct(t *testing.T) {
	testkit.RequireRig(t)
	rig := testkit.Path(t, "rig/workflow.sh")
	for name, test := range map[string]struct {
		args   string
		passes bool
		want   []string
	}{
		"pr":       {"pr", passes, []string{"built from its source", "verdict=pass"}},
		"slower":   {"pr 400ms", fails, []string{"verdict=regression", "POST /repos/o/r/issues/7/comments"}},
		"nightly":  {"nightly", passes, []string{"verdict=pass"}},
		"release":  {"release", passes, []string{"verdict=pass", "Release checklist"}},
		"baseline": {"baseline", passes, []string{"verdict=recorded", "POST /repos/o/r/pulls"}},
	} {
		t.Run(name, func(t *testing.T) {
			log, err := try(t, "", nil, append([]string{"bash", rig, testkit.InRepository(".")}, strings.Fields(test.args)...)...)
			if (err == nil) != test.passes {
				t.Fatalf("it ended with %v:\n%s", err, log)
			}
			testkit.WantIn(t, log, test.want...)
		})
	}
}

// onFakeGitHub is a run on the project's last commit.
func (p *project) onFakeGitHub(api *fakegithub.Server, event, workflow string) trigger {
	return trigger{
		EventName: event, Event: object{}, Workflow: workflow, Ref: "refs/heads/main", SHA: p.shell("git rev-parse HEAD"),
		Repository: fakegithub.Repository, API: api.URL, Server: api.URL, Token: fakegithub.Token, origin: p.folder,
	}
}

// pullRequest is the run of a pull request that is checked out at its head, not at a merge.
func (p *project) pullRequest(api *fakegithub.Server, workflow, base string) trigger {
	run := p.onFakeGitHub(api, "pull_request", workflow)
	pull := api.AddIssue(fakegithub.Issue{Head: "feature", Base: "main"})
	run.Ref, run.Event = "refs/pull/1/head", object{"pull_request": object{
		"number": pull.Number, "base": object{"ref": "main", "sha": base}, "head": object{"ref": "feature", "sha": run.SHA},
	}}
	return run
}

func TestAReleaseStartsInSecondsUnderActAndATamperedOneFails(t *testing.T) {
	if !isolated(t, "act") {
		return
	}
	p := newProject(t, "github")
	p.commit("main.go")
	run := p.onFakeGitHub(fakegithub.New(t.Cleanup), "schedule", "tokenlag-nightly.yml")
	started := time.Now()
	p.want(run, fails, "checked its SHA-256", "no baseline")
	p.endpoint.wantFirstRequestSoonAfter(t, started)

	p.release.put(t, nativeArchive, "#!/bin/sh\nexit 0")
	testkit.WantNotIn(t, p.want(run, fails, "was not run"), "Main Build tokenlag", "Main Run tokenlag")
}

func TestALastCommitOfDocsHidesNoEarlierOneUnderAct(t *testing.T) {
	if !isolated(t, "act") {
		return
	}
	p, api := newProject(t, "github"), fakegithub.New(t.Cleanup)
	p.shell("tokenlag record --tag github-ubuntu")
	base := p.commit("main.go")
	p.endpoint.slow.Store(true)

	p.commit("docs/a.md")
	testkit.WantNotIn(t, p.want(p.pullRequest(api, "tokenlag-pr.yml", base), passes, "related=false"), "Run tokenlag")

	p.commit("main.go")
	p.commit("docs/a.md")
	p.want(p.pullRequest(api, "tokenlag-pr.yml", base), fails, "verdict=regression")
	if len(api.Comments) != 1 {
		t.Errorf("%d comments", len(api.Comments))
	}
}

func TestEnterpriseServerRecordsABaselineWithoutArtifactsUnderAct(t *testing.T) {
	if !isolated(t, "act") {
		return
	}
	p := newProject(t, "enterprise")
	p.commit("main.go")
	api := fakegithub.ServedBy(func(handler http.Handler) string {
		return testkit.OnLoopback(t.Cleanup)(http.StripPrefix("/api/v3", handler)) + "/api/v3"
	})
	run := p.onFakeGitHub(api, "workflow_dispatch", "tokenlag-baseline.yml")
	run.Server = strings.TrimSuffix(api.URL, "/api/v3")
	api.Alias(run.SHA, fakegithub.DefaultBranch)
	testkit.WantNotIn(t, p.want(run, passes, "Recorded 3 rounds"), "in place of the old ones")
	if len(api.Issues) != 1 || api.Files(api.Issues[0].Head)["tokenlag.baseline.json"] == "" {
		t.Errorf("no pull request has the baseline: %+v", api.Issues)
	}
}
