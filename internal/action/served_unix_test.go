//go:build unix

package action

import (
	"cmp"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// TestMain lets the test binary be the served app. APP is its wait for the first token, or else it fails every request.
func TestMain(m *testing.M) {
	if wait := os.Getenv("APP"); wait != "" {
		var app http.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
		if ttft, err := time.ParseDuration(wait); err == nil {
			app = upstream.New(upstream.Config{TTFT: ttft, Chunks: 1})
			if model := os.Getenv("APP_MODEL"); model != "" {
				app = gatewayTo(model, ttft)
			}
		}
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), app))
	}
	m.Run()
}

// gatewayTo passes each request on to the model after a wait.
func gatewayTo(model string, wait time.Duration) http.Handler {
	proxy := testkit.Proxy(strings.TrimSuffix(model, "/v1"), nil)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(wait)
		proxy.ServeHTTP(w, r)
	})
}

const (
	servedSuite = "[endpoint]\nurl = 'http://127.0.0.1:{{port}}/v1'\nmodel = 'm'\n[identity]\nfingerprint = false\n" +
		"[gate]\nruns = 10\n[[probe]]\nname = 'chat'\nprompt = 'Hello'\n[serve]\nstart = 'sh app.sh'\n"
	quickApp, slowApp = `APP=1ms exec "$TEST_BINARY"`, `APP=200ms exec "$TEST_BINARY"`
	failingApp        = `APP=fails exec "$TEST_BINARY"`
	fork              = "visitor/app"
)

type files = fakegithub.Files

// servedWorkflow has a Git clone whose main branch holds the files.
func servedWorkflow(t *testing.T, onMain files) *workflow {
	testkit.RequirePrograms(t, "git")
	w := newWorkflow(t)
	binary, err := os.Executable()
	testkit.Must(t, err)
	t.Setenv("TEST_BINARY", binary)
	w.env["TOKENLAG_ON_RUNNER"] = "true"
	w.git("init", "-q", "-b", "main")
	w.commitToGit(onMain)
	return w
}

func (w *workflow) git(args ...string) string {
	w.Helper()
	args = append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)
	output, err := exec.CommandContext(w.Context(), "git", args...).CombinedOutput()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// commitToGit commits on the branch that is checked out. The API learns of those on main.
func (w *workflow) commitToGit(changes files) string {
	for path, content := range changes {
		testkit.WriteFile(w, path, content)
	}
	w.git("add", ".")
	w.git("commit", "-q", "--allow-empty", "-m", "change")
	commit := w.git("rev-parse", "HEAD")
	if w.git("branch", "--show-current") == "main" {
		w.api.Commit(fakegithub.DefaultBranch, changes)
		w.api.Alias(commit, fakegithub.DefaultBranch)
	}
	return commit
}

// A servedPull is a pull request whose merge is checked out.
type servedPull struct {
	event, from string
	changes     files
	// meanwhile is what main gains after the event's base.
	meanwhile files
}

func (w *workflow) open(p servedPull) *fakegithub.Issue {
	base := w.git("rev-parse", "main")
	w.git("checkout", "-q", "-b", "feature")
	head := w.commitToGit(p.changes)
	w.git("checkout", "-q", "main")
	w.commitToGit(p.meanwhile)
	w.git("checkout", "-q", "--detach")
	w.git("merge", "-q", "--no-edit", "feature")
	pull := w.api.AddIssue(fakegithub.Issue{Head: "feature", Base: fakegithub.DefaultBranch})
	w.on(cmp.Or(p.event, "pull_request"), "refs/pull/1/merge", object{"pull_request": object{
		"number": pull.Number, "base": object{"ref": pull.Base, "sha": base},
		"head": object{"ref": pull.Head, "sha": head, "repo": object{"full_name": cmp.Or(p.from, fakegithub.Repository)}},
	}})
	return pull
}

func TestTheFirstPullRequestWithServeIsJudgedAndTheLabelAcceptsIt(t *testing.T) {
	w := servedWorkflow(t, files{"app.sh": quickApp})
	pull := w.open(servedPull{changes: files{suiteFile: servedSuite, "app.sh": slowApp}})
	w.step(with{}).want(exit.Failed, "regression")
	testkit.WantIn(t, w.comment(), "the label `tokenlag-accept`")
	testkit.WantNotIn(t, w.comment(), "new baseline", "tokenlag record")

	pull.Labels = []string{"tokenlag-accept"}
	w.step(with{}).want(exit.OK, "pass")
	testkit.WantIn(t, w.comment(), "Accepted slowdown")
}

func TestWhatMainGainedIsNotHeldAgainstAPullRequest(t *testing.T) {
	const broken = "exit 1"
	// Either app that is not the right base fails to start.
	t.Run("at the merge", func(t *testing.T) {
		w := servedWorkflow(t, files{suiteFile: servedSuite, "app.sh": broken})
		w.open(servedPull{changes: files{"style.css": "a {}"}, meanwhile: files{"app.sh": quickApp}})
		testkit.WantIn(t, w.step(with{"runs": "1"}).log, "Starting the head", "against `"+w.git("rev-parse", "main")[:10])
	})
	t.Run("at its own head", func(t *testing.T) {
		w := servedWorkflow(t, files{suiteFile: servedSuite, "app.sh": quickApp})
		parted := w.git("rev-parse", "main")
		w.open(servedPull{meanwhile: files{"app.sh": broken}})
		w.git("checkout", "-q", "feature")
		w.on("pull_request", "refs/pull/1/head", object{"pull_request": object{
			"number": 1, "base": object{"sha": w.git("rev-parse", "main")}, "head": object{"sha": w.git("rev-parse", "feature")},
		}})
		testkit.WantIn(t, w.step(with{"runs": "1"}).log, "Starting the head", "against `"+parted[:10])

		w.git("checkout", "-q", "main")
		testkit.WantIn(t, w.step(with{}).want(exit.Inconclusive, "inconclusive").log, "holds the base branch")
	})
}

func TestAPinnedSuiteKeepsItsGateAndTheHeadStartsItsOwnWay(t *testing.T) {
	w := servedWorkflow(t, files{suiteFile: servedSuite, "app.sh": quickApp})
	loose := strings.NewReplacer("app.sh", "new.sh", "runs = 10", "runs = 10\nadvisory = true").Replace(servedSuite)
	w.open(servedPull{changes: files{suiteFile: loose, "new.sh": slowApp}})
	w.step(with{"baseline-ref": "base"}).want(exit.Failed, "regression")
}

func TestNoCommandRunsWithSecretsForAStrangerOrInTheContainer(t *testing.T) {
	for _, event := range []string{"pull_request_target", "workflow_run", "deployment", "deployment_status", "pull_request"} {
		t.Run(event, func(t *testing.T) {
			w := servedWorkflow(t, files{suiteFile: servedSuite + "build = 'sh app.sh'\n", "app.sh": "exit 1"})
			ran := t.TempDir() + "/ran"
			w.open(servedPull{event: event, from: fork, changes: files{"app.sh": "touch " + ran}}).Labels = []string{"tokenlag-accept"}
			want := "check it on `pull_request`"
			switch event {
			case "workflow_run":
				w.on(event, "refs/heads/main", object{})
			case "deployment", "deployment_status":
				w.on(event, "", object{"deployment": object{}, event: object{"state": "success"}})
			case "pull_request":
				w.env["TOKENLAG_ON_RUNNER"], want = "", "`/runner`"
			}
			for _, mode := range []string{modeCheck, modeRecord, modeProbe} {
				testkit.WantIn(t, w.step(with{"mode": mode}).want(exit.Inconclusive, "inconclusive").summary, want)
			}
			if _, err := os.Stat(ran); err == nil {
				t.Error("the pull request's command ran")
			}
		})
	}
}

func TestAForkIsSkippedOnlyWhereTheAppLacksItsSecrets(t *testing.T) {
	const named, complains = "env = { KEY = '${GROQ_API_KEY}' }\n", "echo no key; exit 1"
	const scripted, calling = "[upstream]\nttft = '10ms'\ntokens = 1\n", `APP_MODEL="$OPENAI_BASE_URL" `
	for name, test := range map[string]struct {
		from, suite, base, head string
		code                    exit.Code
		verdict, words          string
	}{
		"one that the suite names":  {fork, named, quickApp, quickApp, exit.OK, "skipped", "`GROQ_API_KEY`"},
		"neither side starts":       {fork, "", complains, complains, exit.OK, "skipped", "no key"},
		"neither side answers":      {fork, "", failingApp, failingApp, exit.OK, "skipped", "no secrets"},
		"only the head fails":       {fork, "", quickApp, failingApp, exit.Inconclusive, "inconclusive", "on the head"},
		"only the head is broken":   {fork, "", quickApp, complains, exit.Inconclusive, "inconclusive", "```text\nno key\n```"},
		"behind the scripted model": {fork, named + scripted, calling + quickApp, calling + slowApp, exit.Failed, "regression", "Regression"},
		"no fork":                   {"", named, quickApp, quickApp, exit.Inconclusive, "inconclusive", "secrets.GROQ_API_KEY"},
		"no fork, and no start":     {"", "", complains, complains, exit.Inconclusive, "inconclusive", "the base"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GROQ_API_KEY", "")
			w := servedWorkflow(t, files{suiteFile: servedSuite + test.suite, "app.sh": test.base})
			w.open(servedPull{from: test.from, changes: files{"app.sh": test.head}})
			testkit.WantIn(t, w.step(with{}).want(test.code, test.verdict).summary, test.words)
		})
	}
}

func TestANightStartsTheAppAloneAndWithoutTheToken(t *testing.T) {
	t.Setenv("GH_TOKEN", fakegithub.Token)
	w := servedWorkflow(t, files{suiteFile: servedSuite, "app.sh": fmt.Sprintf(`test -z "$GH_TOKEN" && %s`, quickApp)})
	w.onMain("schedule")
	w.step(with{"mode": "record"}).want(exit.OK, "recorded")
	testkit.WriteFile(t, "app.sh", slowApp)
	testkit.WantIn(t, w.step(with{}).want(exit.Failed, "regression").summary, "1 baseline round")
}
