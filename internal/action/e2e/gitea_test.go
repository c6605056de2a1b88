//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

const (
	// giteaHost is free, since the test has a network of its own.
	giteaHost     = "127.0.0.1:3000"
	giteaPassword = "made-up-password"
	giteaRepo     = "/api/v1/repos/acme/app"
	giteaRunners  = "/api/actions/runner.v1.RunnerService/"
	giteaSettings = `[server]
HTTP_ADDR = 127.0.0.1
ROOT_URL = http://` + giteaHost + `/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[log]
LEVEL = error
[cron.update_checker]
ENABLED = false
`
)

// A gitea is a real server with the private repository acme/app. The test is registered
// as its runner, so it gets the events and the tokens that Gitea gives to jobs.
type gitea struct {
	*testing.T
	runner struct{ UUID, Token string }
}

func startGitea(t *testing.T) *gitea {
	// Gitea does not run as root, and others cannot enter a test's own folder.
	const nobody = 65534
	home, err := os.MkdirTemp("", "gitea")
	testkit.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	settings := filepath.Join(home, "app.ini")
	testkit.WriteFile(t, settings, giteaSettings)
	testkit.Must(t, errors.Join(os.Chown(home, nobody, nobody), os.Chown(settings, nobody, nobody)))
	command := func(args string) *exec.Cmd {
		c := exec.CommandContext(t.Context(), "gitea", strings.Fields("--work-path "+home+" --config "+settings+" "+args)...)
		c.Args[0] = c.Path // it looks for itself, to write its Git hooks
		c.Dir, c.Env = home, []string{"HOME=" + home, "USER=nobody", "PATH=/usr/bin:/bin"}
		c.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return c
	}
	for _, args := range []string{"migrate", "admin user create --username acme --email acme@example.invalid --password " + giteaPassword} {
		if output, err := command(args).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", args, err, output)
		}
	}
	server := command("web")
	var log bytes.Buffer
	server.Stdout, server.Stderr, server.WaitDelay = &log, &log, time.Second
	testkit.Must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Wait()
		if t.Failed() {
			t.Logf("Gitea's log:\n%s", &log)
		}
	})
	shell(t, "", "curl --silent --output /dev/null --retry 60 --retry-delay 1 --retry-connrefused http://"+giteaHost)

	g := &gitea{T: t}
	g.call("POST /api/v1/user/repos", object{"name": "app", "private": true, "auto_init": true, "default_branch": "main"}, nil)
	var registration struct{ Token string }
	g.call("POST "+giteaRepo+"/actions/runners/registration-token", nil, &registration)
	g.call("POST "+giteaRunners+"Register", object{"name": "test", "token": registration.Token, "labels": []string{"ubuntu-latest"}},
		&struct{ Runner any }{&g.runner})
	return g
}

// call sends "METHOD /path" as the repository's owner, or as its runner.
func (g *gitea) call(route string, body, answer any) {
	g.Helper()
	method, path, _ := strings.Cut(route, " ")
	sent, err := json.Marshal(body)
	testkit.Must(g, err)
	request, err := http.NewRequestWithContext(g.Context(), method, "http://"+giteaHost+path, bytes.NewReader(sent))
	testkit.Must(g, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Runner-Uuid": {g.runner.UUID}, "X-Runner-Token": {g.runner.Token}}
	request.SetBasicAuth("acme", giteaPassword)
	response, err := http.DefaultClient.Do(request)
	testkit.Must(g, err)
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		g.Fatalf("%s: %s, %v: %.500s", route, response.Status, err, got)
	}
	if answer != nil {
		testkit.Must(g, json.Unmarshal(got, answer))
	}
}

func giteaOrigin(password string) string {
	return "http://acme:" + password + "@" + giteaHost + "/acme/app.git"
}

// next waits for a job of the workflow on the commit.
func (g *gitea) next(workflow, commit string) trigger {
	g.Helper()
	for range 120 {
		var fetched struct{ Task struct{ Context trigger } }
		g.call("POST "+giteaRunners+"FetchTask", object{}, &fetched)
		if run := fetched.Task.Context; run.Workflow == workflow && run.SHA == commit {
			run.origin, run.Server = giteaOrigin(run.Token), strings.TrimSuffix(run.Server, "/")
			return run
		}
		time.Sleep(time.Second / 2)
	}
	g.Fatalf("Gitea started no job of %s", workflow)
	return trigger{}
}

func (g *gitea) dispatch(workflow, commit string) trigger {
	g.Helper()
	g.call("POST "+giteaRepo+"/actions/workflows/"+workflow+"/dispatches", object{"ref": "main"}, nil)
	return g.next(workflow, commit)
}

type giteaPost struct {
	Body, State string
	User        struct{ Login string }
}

// only returns the one item that a list must have, which the job's token must have written.
func (g *gitea) only(list string) giteaPost {
	g.Helper()
	var posts []giteaPost
	g.call("GET "+giteaRepo+list, nil, &posts)
	if len(posts) != 1 || posts[0].User.Login != "gitea-actions" {
		g.Fatalf("%s: %+v", list, posts)
	}
	return posts[0]
}

func TestTheBaselineTheCommentAndTheIssueOnGitea(t *testing.T) {
	if !isolated(t, "act", "gitea") {
		return
	}
	g, p := startGitea(t), newProject(t, "gitea")
	push := func(branch, path string) string {
		commit := p.commit(path)
		p.shell("git push -q --force origin HEAD:refs/heads/" + branch)
		return commit
	}
	p.shell("git remote add origin " + giteaOrigin(giteaPassword))
	want := func(run trigger, passes bool, words ...string) {
		t.Helper()
		testkit.WantNotIn(t, p.want(run, passes, words...), "::warning", "could not be")
	}

	want(g.dispatch("tokenlag-baseline.yml", push("main", "main.go")), passes,
		"Recorded 3 rounds", "/acme/app/compare/main...tokenlag-baseline-")
	p.shell("git fetch -q origin; git merge -q --ff-only $(git branch -r --list 'origin/tokenlag/*')")
	main := push("main", "main.go")

	const issues = "/issues?state=all&type=issues"
	p.endpoint.slow.Store(true)
	for range 2 {
		want(g.dispatch("tokenlag-nightly.yml", main), fails, "verdict=regression")
		testkit.WantIn(t, g.only(issues).Body, "Passes so far: 0")
	}
	p.endpoint.slow.Store(false)
	for night := 1; night <= github.PassesToClose; night++ {
		want(g.dispatch("tokenlag-nightly.yml", main), passes, "verdict=pass")
		if issue := g.only(issues); (issue.State == "closed") != (night == github.PassesToClose) {
			t.Fatalf("after %d passes: %+v", night, issue)
		}
	}

	p.commit("main.go")
	head := push("feature", "docs/a.md")
	var pull struct{ Number int }
	g.call("POST "+giteaRepo+"/pulls", object{"title": "Slower", "head": "feature", "base": "main"}, &pull)
	comments := fmt.Sprintf("/issues/%d/comments", pull.Number)
	p.endpoint.slow.Store(true)
	want(g.next("tokenlag-pr.yml", head), fails, "verdict=regression")
	testkit.WantIn(t, g.only(comments).Body, "short, cached", "for `feature` on the repository's Actions page")
	p.endpoint.slow.Store(false)
	want(g.next("tokenlag-pr.yml", push("feature", "main.go")), passes, "verdict=pass")
	testkit.WantIn(t, g.only(comments).Body, "Resolved")

	p.shell(`git checkout -q --detach origin/main; sed -i 's/^\( *\)issue: always/\1propose: true/' .github/workflows/tokenlag-nightly.yml`)
	testkit.WantNotIn(t, p.want(g.dispatch("tokenlag-nightly.yml", main), passes, "this server cannot take a proposal"), "permission")
}
