//go:build unix

package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/git"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/suite/gitref"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// TestMain makes the test binary the app, as "$APP app". It serves its folder, and /late from the third request on.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "app" {
		os.Exit(m.Run())
	}
	asked := make(chan bool, 2)
	http.Handle("/", http.FileServer(http.Dir(".")))
	http.HandleFunc("/env", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, strings.Join(os.Environ(), "\n")) })
	http.HandleFunc("/exit", func(http.ResponseWriter, *http.Request) { os.Exit(7) })
	http.HandleFunc("/late", func(w http.ResponseWriter, _ *http.Request) {
		select {
		case asked <- true:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
		}
	})
	if slices.Contains(os.Args, "deaf") {
		signal.Ignore(syscall.SIGTERM)
	}
	panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

// A project is a Git repository.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T) project {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	app, err := os.Executable()
	testkit.Must(t, err)
	t.Setenv("APP", app)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	p := project{t, t.TempDir()}
	p.git("init", "-q", "-b", "main")
	return p
}

func (p project) git(args ...string) string {
	p.t.Helper()
	settings := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"}
	output, err := git.Folder(p.dir).Line(context.Background(), append(settings, args...)...)
	testkit.Must(p.t, err)
	return output
}

func (p project) write(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.dir, name)
	testkit.Must(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(p.t, os.WriteFile(path, []byte(text), 0o644))
}

func (p project) commit() string {
	p.git("add", "-A")
	p.git("commit", "-qm", "change")
	return p.git("rev-parse", "HEAD")
}

func suiteWith(serve string) string {
	return "[endpoint]\nurl = 'http://127.0.0.1:{{port}}'\n[serve]\n" + serve
}

const startApp = `start = '"$APP" app'` + "\n"

// opened are sides with the addresses that they were given.
type opened struct {
	*Sides
	head, base string
}

// open takes no ref for the head alone. The test fails if closing leaves a worktree or its files.
func (p project) open(suitePath, ref string, withheld ...string) (opened, error) {
	t := p.t
	t.Helper()
	suitePath = filepath.Join(p.dir, suitePath)
	file, err := suite.Read(suitePath)
	testkit.Must(t, err)
	settings, err := suite.Resolve(file, suite.Choices{}, os.Getenv)
	testkit.Must(t, err)
	if ref != "" {
		settings, err = gitref.Pair(t.Context(), settings, suitePath, ref)
		testkit.Must(t, err)
	}
	sides, settings, err := Open(settings, Options{Withheld: withheld, Say: func(string) {}})
	if err != nil {
		return opened{}, err
	}
	t.Cleanup(func() {
		testkit.Must(t, sides.Close())
		if left, _ := filepath.Glob(filepath.Join(p.dir, ".git", "worktrees", "*")); len(left) > 0 {
			t.Errorf("worktrees are left: %v", left)
		}
		if sides.checkout != nil && exists(sides.checkout.root) {
			t.Error("the checkout is left")
		}
	})
	result := opened{Sides: sides, head: settings.Endpoint.URL}
	if ref != "" {
		result.base = settings.Base.Endpoints[""].URL
	}
	return result, nil
}

func (p project) start(suitePath, ref string, withheld ...string) (opened, error) {
	p.t.Helper()
	sides, err := p.open(suitePath, ref, withheld...)
	if err != nil {
		return sides, err
	}
	return sides, sides.Start(p.t.Context())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// get returns a page, or "down".
func get(url string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return "down"
	}
	defer response.Body.Close()
	var page strings.Builder
	_ = response.Write(&page)
	_, body, _ := strings.Cut(page.String(), "\r\n\r\n")
	return strings.TrimSpace(body)
}

func wantPage(t *testing.T, url, want string) {
	t.Helper()
	if got := get(url); got != want {
		t.Errorf("%s is %q, want %q", url, got, want)
	}
}

func TestEachSideIsBuiltAndStartedByItsOwnSuite(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", ".env\nbuilt\n")
	p.write("web app/code", "old")
	p.write("web app/tokenlag.toml", suiteWith(startApp+`build = 'echo "first $(cat code)" > built; mkdir -p locked/in; chmod 500 locked'`))
	p.commit()
	p.write("web app/.env", "SETTING=1")
	p.write("web app/code", "new")
	p.write("web app/tokenlag.toml", suiteWith(startApp+`build = 'echo "second $(cat code)" > built'`))
	before := p.git("status", "--porcelain")
	t.Setenv("GIT_INDEX_FILE", filepath.Join(p.dir, ".git", "index")) // As in a pre-commit hook.

	sides, err := p.start("web app/tokenlag.toml", "main")
	testkit.Must(t, err)
	wantPage(t, sides.base+"/built", "first old")
	wantPage(t, sides.head+"/built", "second new")
	wantPage(t, sides.base+"/.env", "SETTING=1")
	if after := p.git("status", "--porcelain"); after != before {
		t.Errorf("the working tree went from %q to %q", before, after)
	}
}

func TestABaseWithoutServeIsStartedLikeTheHead(t *testing.T) {
	for name, earlier := range map[string]string{"other.toml": "", "tokenlag.toml": "[endpoint]\nurl = 'https://example.com'"} {
		p := newProject(t)
		p.write("code", "old")
		p.write(name, earlier)
		p.commit()
		p.write("code", "new")
		p.write("tokenlag.toml", suiteWith(startApp))
		sides, err := p.start("tokenlag.toml", "main")
		testkit.Must(t, err)
		wantPage(t, sides.base+"/code", "old")
	}
}

func TestAShallowCloneWithASubmodule(t *testing.T) {
	library, origin := newProject(t), newProject(t)
	library.write("code", "old")
	library.commit()
	origin.git("submodule", "add", "file://"+library.dir, "lib")
	origin.write("tokenlag.toml", suiteWith(startApp))
	base := origin.commit()
	library.write("code", "new")
	library.commit()
	origin.git("submodule", "update", "--remote")
	origin.commit()
	clone := project{t, t.TempDir()}
	clone.git("clone", "-q", "--depth=1", "--recurse-submodules", "--shallow-submodules", "file://"+origin.dir, ".")
	t.Cleanup(func() {
		if listed := clone.git("-C", "lib", "worktree", "list"); strings.Contains(listed, "\n") {
			t.Errorf("the submodule's worktree is left:\n%s", listed)
		}
	})

	sides, err := clone.start("tokenlag.toml", base)
	testkit.Must(t, err)
	wantPage(t, sides.base+"/lib/code", "old")
	wantPage(t, sides.head+"/lib/code", "new")
}

func TestOnlyOneSideRunsInATurn(t *testing.T) {
	p := newProject(t)
	p.write("code", "same")
	p.write("tokenlag.toml", suiteWith(startApp+"ready = 'late'"))
	p.commit()
	sides, err := p.open("tokenlag.toml", "main")
	testkit.Must(t, err)
	for _, arm := range []ledger.Arm{ledger.ArmBase, ledger.ArmHead, ledger.ArmHead, ledger.ArmBase} {
		testkit.Must(t, sides.StartOnly(t.Context(), arm))
		running, stopped := sides.sides[0], sides.sides[1]
		if arm == ledger.ArmBase {
			running, stopped = stopped, running
		}
		if err := running.ask(t.Context()); err != nil || stopped.running != nil {
			t.Fatalf("in the turn of the %s: %v, and the other is %v", arm, err, stopped.running)
		}
	}
}

func TestFailuresShowTheEndOfTheOutput(t *testing.T) {
	for serve, want := range map[string]string{
		startApp + "build = 'seq 100; exit 3'":            "did not build: its command ended with exit status 3. Its output ends with:\n    81\n",
		startApp + "build = 'sleep 60'\ntimeout = '50ms'": "did not build: its command still ran after 50ms",
		"start = 'echo no such module >&2; exit 1'":       "did not start: its command ended with exit status 1. Its output ends with:\n    no such module",
		"start = 'sleep 60 &'":                            "must stay in the foreground",
		"start = 'sleep 60'\ntimeout = '100ms'":           "must take its port from PORT",
		startApp + "ready = '/absent'\ntimeout = '5s'":    "/absent still gave HTTP 404",
		"start = 'echo ::stop-commands::x; exit 1'":       ": :stop-commands",
	} {
		p := newProject(t)
		p.write("tokenlag.toml", suiteWith(serve))
		if _, err := p.start("tokenlag.toml", ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", serve, err, want)
		}
	}
}

func TestTheBaseIsNamedWhereItFails(t *testing.T) {
	p := newProject(t)
	p.write("tokenlag.toml", suiteWith("start = 'exit 1'"))
	p.commit()
	p.write("tokenlag.toml", suiteWith(startApp))
	_, err := p.start("tokenlag.toml", "main")
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Arm != ledger.ArmBase {
		t.Errorf("got %v", err)
	}
}

func TestOutputHoldsNoSecret(t *testing.T) {
	p := newProject(t)
	t.Setenv("VENDOR_API_KEY", "hush-from-the-environment")
	t.Setenv("SIGNING_SECRET", "hush-first-line\nhush-second-line")
	t.Setenv("DATABASE_URL", "postgres://app:hush@db/app")
	t.Setenv("PLAIN", "hush-by-reference")
	p.write(".env.local", "export STRIPE_KEY=\"hush-from-a-file\" # live\r\n")
	p.write("tokenlag.toml", suiteWith(`env = { MY_TOKEN = "${PLAIN}" }
start = 'echo "$VENDOR_API_KEY $SIGNING_SECRET $DATABASE_URL $MY_TOKEN hush-withheld"; cat .env.local; exit 1'`))
	_, err := p.start("tokenlag.toml", "", "hush-withheld")
	if err == nil || strings.Contains(err.Error(), "hush") || !strings.Contains(err.Error(), "postgres://app:[removed]@db/app") {
		t.Errorf("got %v", err)
	}
}

func TestSecretsAreKnownByTheirUseAndInTheirLoggedForm(t *testing.T) {
	p := newProject(t)
	for name, value := range map[string]string{
		"DB_PASS": "hush-short-name", "MYSQL_PWD": "hush-shorter-name", "DB": "hush-in-a-field", "LOGIN": "hush-in-the-set-up",
		"DB_PASSWORD": `hush"with-a-quote`, "BYPASS_HOST": "shown-host-name",
	} {
		t.Setenv(name, value)
	}
	p.write("start.sh", `echo "$DB_PASS $MYSQL_PWD $CONNECTION $LOGIN $BYPASS_HOST"
echo '{"p":"hush\"with-a-quote"} postgres://u:hush/a@hush@db/app http://localhost:8080/@scope/name'; exit 1`)
	p.write("tokenlag.toml", suiteWith(`env = { CONNECTION = "host=db password=${DB}" }
start = 'sh start.sh'
[[endpoint.setup]]
url = "/login"
body = '{"password": "${LOGIN}"}'`))
	_, err := p.start("tokenlag.toml", "")
	testkit.WantNotIn(t, fmt.Sprint(err), "hush")
	testkit.WantIn(t, fmt.Sprint(err), "shown-host-name", "postgres://u:[removed]@db/app", "http://localhost:8080/@scope/name")
}

func TestNoSideGetsWhatIsTheActions(t *testing.T) {
	p := newProject(t)
	for name, value := range map[string]string{
		"GITHUB_ACTIONS": "true", "INPUT_API-KEY": "hush", "ACTIONS_RUNTIME_TOKEN": "hush", "GITHUB_OUTPUT": "hush",
		"GH_TOKEN": "hush-the-token", "CLONE_URL": "https://x:hush-the-token@example.com", "APP_KEY": "the app's own",
	} {
		t.Setenv(name, value)
	}
	p.write("tokenlag.toml", suiteWith(startApp+"build = 'env > built'\nenv = { SELF = 'http://localhost:{{ Port }}/${APP_KEY}' }"))
	p.commit()
	sides, err := p.start("tokenlag.toml", "main", "hush-the-token")
	testkit.Must(t, err)
	for _, address := range []string{sides.head, sides.base} {
		self := "SELF=" + strings.Replace(address, "127.0.0.1", "localhost", 1) + "/the app's own"
		for _, page := range []string{"/env", "/built"} {
			if env := get(address + page); strings.Contains(env, "hush") || !strings.Contains(env, self) {
				t.Errorf("%s has a secret, or lacks %s", address+page, self)
			}
		}
	}

	p.write("tokenlag.toml", suiteWith(startApp+"env = { STOLEN = '${GH_TOKEN}' }"))
	_, err = p.open("tokenlag.toml", "", "hush-the-token")
	if missing, ok := errors.AsType[*MissingError](err); !ok || missing.Variable != "GH_TOKEN" {
		t.Errorf("got %v", err)
	}
}

func TestADeathIsSeen(t *testing.T) {
	for start, want := range map[string]string{`exec "$APP" app`: "exit status 7", `"$APP" app; sleep 60`: "its port closed"} {
		p := newProject(t)
		p.write("tokenlag.toml", suiteWith("start = '"+start+"'"))
		sides, err := p.start("tokenlag.toml", "")
		testkit.Must(t, err)
		if death := sides.Died(t.Context()); death != nil {
			t.Fatalf("a living app: %v", death)
		}
		get(sides.head + "/exit")
		if !within(5*time.Second, func() bool { return sides.Died(t.Context()) != nil }) || sides.Died(t.Context()).How != want {
			t.Errorf("%s: got %v, want %s", start, sides.Died(t.Context()), want)
		}
	}
}

func TestAnAppThatIgnoresTheRequestToEndIsKilled(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the time of grace")
	}
	p := newProject(t)
	p.write("tokenlag.toml", suiteWith(`start = '"$APP" app deaf & wait'`))
	sides, err := p.start("tokenlag.toml", "")
	testkit.Must(t, err)
	testkit.Must(t, sides.stop()) // It returns once the port is free.
}

func TestAnInterruptEndsABuild(t *testing.T) {
	p := newProject(t)
	p.write("tokenlag.toml", suiteWith(startApp+"build = 'touch begun; sleep 60'"))
	sides, err := p.open("tokenlag.toml", "")
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		within(10*time.Second, func() bool { return exists(filepath.Join(p.dir, "begun")) })
		cancel()
	}()
	if err := sides.Start(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEachSideGetsItsOwnModelFromTheBasesScript(t *testing.T) {
	p := newProject(t)
	t.Setenv("OPENAI_API_KEY", "hush-the-real-key")
	const serve = startApp + "env = { LLM = '{{upstream}}/v1' }\n"
	p.write("tokenlag.toml", suiteWith(serve+"[upstream]\nttft = '1ms'\ntokens = 1"))
	p.commit()
	p.write("tokenlag.toml", suiteWith(serve+"[upstream]\nttft = '1m'"))
	sides, err := p.start("tokenlag.toml", "main")
	testkit.Must(t, err)
	for arm, address := range map[ledger.Arm]string{ledger.ArmHead: sides.head, ledger.ArmBase: sides.base} {
		model, env := sides.Upstream(strings.TrimPrefix(address, "http://")), get(address+"/env")
		if !strings.Contains(env, "LLM="+model.URL()+"/v1\n") || !strings.Contains(env, "OPENAI_BASE_URL="+model.URL()) || strings.Contains(env, "hush") {
			t.Errorf("the %s lacks its model's address, or has the real key", arm)
		}
		client := http.Client{Timeout: 20 * time.Second}
		response, err := client.Post(model.URL()+"/v1/chat/completions", "application/json", strings.NewReader(`{"model":"m","messages":[{"role":"user","content":"hi"}]}`))
		testkit.Must(t, err)
		response.Body.Close()
		if calls := model.Calls(time.Time{}, time.Time{}); len(calls) != 1 {
			t.Errorf("the model of the %s had %d calls", arm, len(calls))
		}
	}

	p.write("tokenlag.toml", suiteWith(serve))
	if _, err := p.open("tokenlag.toml", ""); err == nil || !strings.Contains(err.Error(), "needs an [upstream]") {
		t.Errorf("got %v", err)
	}
}
