package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// A servedRepo is a repository whose app is the script app.sh.
type servedRepo struct {
	t *testing.T
	// dir is the working tree, and temp takes the base's checkout.
	dir, temp string
}

const servedSuite = `
[endpoint]
url = "http://127.0.0.1:{{port}}/v1"
model = "m"
[identity]
fingerprint = false
[[probe]]
name = "chat"
prompt = "Hello"
max_tokens = 12
[serve]
start = "sh app.sh"
`

// simulated is an app with a child of its own, and one that leaves its session as a daemon does.
func simulated(flags string) string {
	return "sleep 300 &\nsetsid sleep 300 &\ntokenlag simulate --listen $PORT --gap 0s --chunks 2 " + flags + "\n"
}

func newServedRepo(t *testing.T, moreSuite, app string) servedRepo {
	t.Helper()
	for _, program := range []string{"git", "setsid", "flock"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
	r := servedRepo{t, t.TempDir(), t.TempDir()}
	r.git("init", "-q", "-b", "main")
	r.write("tokenlag.toml", servedSuite+moreSuite)
	r.write("app.sh", app)
	r.commit()
	return r
}

func (r servedRepo) write(name, text string) {
	testkit.Must(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644))
}

func (r servedRepo) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir = r.dir
	command.Env = append(os.Environ(), "TMPDIR="+r.temp, "GORACE=atexit_sleep_ms=0")
	return command
}

func (r servedRepo) git(args ...string) string {
	r.t.Helper()
	output, err := r.command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (r servedRepo) commit() string {
	r.git("add", "-A")
	r.git("commit", "-q", "--allow-empty", "-m", "change")
	return r.git("rev-parse", "HEAD")
}

// logTo keeps a command's progress in the file $TMPDIR/log, where an app can follow it.
func (r servedRepo) logTo(command *exec.Cmd) (path string) {
	log, err := os.Create(filepath.Join(r.temp, "log"))
	testkit.Must(r.t, err)
	r.t.Cleanup(func() { log.Close() })
	command.Stderr = log
	return log.Name()
}

// check returns the report of a check, whose rows are in rows.jsonl.
func (r servedRepo) check(args ...string) (result checkJSON) {
	r.t.Helper()
	command := r.command("tokenlag", append([]string{"check", "--format", "json"}, args...)...)
	log := r.logTo(command)
	output, _ := command.Output()
	if err := json.Unmarshal(output, &result); err != nil {
		r.t.Fatalf("%v\n%s", err, testkit.ReadFile(r.t, log))
	}
	return result
}

// leftovers names the processes, worktrees and folders that a command has left. A process is known by the TMPDIR that it inherited.
func (r servedRepo) leftovers() (left []string) {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte("TMPDIR="+r.temp+"\x00")) {
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			left = append(left, string(line))
		}
	}
	for _, pattern := range []string{r.temp + "/tokenlag-*", r.dir + "/.git/worktrees/*"} {
		paths, _ := filepath.Glob(pattern)
		left = append(left, paths...)
	}
	return left
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// dying is an app that ends once tokenlag has written that many rows.
func dying(rows int) string {
	return fmt.Sprintf("tokenlag simulate --listen $PORT --ttft 200ms --chunks 1 &\n"+
		"until [ \"$(cat \"$TMPDIR/rows.jsonl\" | wc -l)\" -ge %d ]; do sleep 0.01; done\nkill -9 $!\nexit 4\n", rows)
}

// dyingUnanswered is an app that ends while its first request waits.
const dyingUnanswered = `tokenlag simulate --listen $PORT --ttft 1m &
until grep -q Probing "$TMPDIR/log"; do sleep 0.01; done
sleep 1
kill -9 $!`

func TestServeLeavesNothingAfterAVerdict(t *testing.T) {
	quick := simulated("--ttft 30ms")
	for name, c := range map[string]struct {
		suite, base, head string
		flags             []string
		want              gate.Verdict
		says              string
	}{
		"a pass":                    {base: simulated("--ttft 100ms"), head: quick, want: gate.Pass},
		"a regression":              {base: quick, head: simulated("--ttft 150ms"), want: gate.Regression},
		"a build that fails":        {suite: "build = 'sleep 300 & ! grep -q broken app.sh'", base: quick, head: "# broken", want: gate.Inconclusive, says: "the head did not build"},
		"a base that cannot start":  {base: "setsid sleep 300 & exit 1", head: quick, want: gate.Inconclusive, says: "the base (`main`) did not start"},
		"a head that dies":          {base: quick, head: dying(6), want: gate.Regression, says: "died"},
		"a head that never answers": {base: quick, head: dyingUnanswered, want: gate.Regression, says: "died"},
		"a base that dies":          {base: dying(6), head: quick, want: gate.Inconclusive, says: "base died"},
		"the deadline in a build":   {suite: "build = 'sleep 300'", base: quick, head: quick, flags: []string{"--deadline", "1s"}, want: gate.Inconclusive, says: "deadline"},
		"the deadline in the round": {base: quick, head: simulated("--ttft 1m"), flags: []string{"--deadline", "2s"}, want: gate.Inconclusive, says: "deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newServedRepo(t, c.suite, c.base)
			r.write("app.sh", c.head)
			rows := filepath.Join(r.temp, "rows.jsonl")
			result := r.check(append(c.flags, "--against-ref", "main", "--runs", "16", "--out", rows)...)
			if result.Verdict != c.want || !strings.Contains(result.Headline, c.says) {
				t.Errorf("got %s, want a %s that says %q", result.Headline, c.want, c.says)
			}
			if left := r.leftovers(); len(left) > 0 {
				t.Errorf("left: %q", left)
			}
			if stored := r.check("--ledger", rows); stored.Verdict != c.want {
				t.Errorf("its ledger gets %s", stored.Headline)
			}
		})
	}
}

func TestServeLeavesNothingAfterASignal(t *testing.T) {
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		for step, suite := range map[string]string{"build": `build = 'sleep 300 & touch "$TMPDIR/begun"; wait'`, "round": ""} {
			t.Run(sent.String()+" in the "+step, func(t *testing.T) {
				t.Parallel()
				if sent == syscall.SIGHUP && signal.Ignored(sent) {
					t.Skip("the tests run under nohup")
				}
				r := newServedRepo(t, suite, simulated("--ttft 1m"))
				command := r.command("tokenlag", "check", "--against-ref", "main")
				log := r.logTo(command)
				testkit.Must(t, command.Start())
				begun := eventually(func() bool {
					_, err := os.Stat(filepath.Join(r.temp, "begun"))
					return err == nil || strings.Contains(testkit.ReadFile(t, log), "Probing")
				})
				testkit.Must(t, command.Process.Signal(sent))
				if err := command.Wait(); err == nil || !begun {
					t.Errorf("it ended with %v:\n%s", err, testkit.ReadFile(t, log))
				}
				// A process that is killed leaves the work to its guards, which take a few seconds.
				if !command.ProcessState.Exited() {
					eventually(func() bool { return len(r.leftovers()) == 0 })
				}
				if left := r.leftovers(); len(left) > 0 {
					t.Errorf("left: %q", left)
				}
			})
		}
	}
}

func TestEveryCommandThatSendsStartsTheHead(t *testing.T) {
	t.Parallel()
	r := newServedRepo(t, "[load]\nconcurrency = 2\nduration = '300ms'", simulated("--ttft 5ms"))
	for _, line := range []string{"probe --runs 2", "record --runs 10", "load", "check --dry-run --against-ref main"} {
		if output, err := r.command("tokenlag", strings.Fields(line)...).CombinedOutput(); err != nil || len(r.leftovers()) > 0 {
			t.Errorf("%s: %v, and left %q\n%s", line, err, r.leftovers(), output)
		}
	}
	r.write("app.sh", simulated("--ttft 150ms"))
	if result := r.check("--runs", "10"); result.Verdict != gate.Regression {
		t.Errorf("against the baseline: %s", result.Headline)
	}
}

func TestBisectNamesTheSlowerCommit(t *testing.T) {
	t.Parallel()
	// Advisory must not hide the commit, and the tolerance keeps a busy machine from naming another.
	r := newServedRepo(t, "[gate]\nadvisory = true\ntolerance = 1\nruns = 12", simulated("--ttft 30ms"))
	good := r.git("rev-parse", "HEAD")
	const broken, slower = 8, 11 // Git tries the eighth first.
	var want string
	for i := 1; i <= 16; i++ {
		switch {
		case i == broken:
			r.write("app.sh", "exit 1")
		case i < slower:
			r.write("app.sh", simulated("--ttft 30ms")+fmt.Sprint("# ", i))
		default:
			r.write("app.sh", simulated("--ttft 150ms")+fmt.Sprint("# ", i))
		}
		commit := r.commit()
		if i == slower {
			want = commit
		}
	}
	r.git("bisect", "start", "HEAD", good)
	output := r.git("bisect", "run", "tokenlag", "check", "--against-ref", good, "--bisect")
	if !strings.Contains(output, want+" is the first") || !strings.Contains(r.git("bisect", "log"), "git bisect skip") {
		t.Errorf("want %s, after one commit was skipped:\n%s", want, output)
	}
}

// alone makes an app fail to start while the other side runs.
const alone = "exec 9>\"$TMPDIR/lock\"\nflock -n 9 || exit 1\n"

// turnsIn returns the blocks of a ledger in the order in which they were sent, and fails unless each begins with a cold run.
func turnsIn(t *testing.T, path string) string {
	t.Helper()
	var turns []string
	for line := range strings.Lines(testkit.ReadFile(t, path)) {
		turn := gjson.Get(line, "arm").String() + gjson.Get(line, "block").String()
		if len(turns) > 0 && turns[len(turns)-1] == turn {
			continue
		}
		turns = append(turns, turn)
		if !gjson.Get(line, "cold").Bool() {
			t.Errorf("%s begins with a warm run", turn)
		}
	}
	return strings.Join(turns, " ")
}

func TestALoadSideBySideNeedsNoBaselineWhereNoLedgerIsKept(t *testing.T) {
	r := newServedRepo(t, "[load]\nconcurrency = 4\nduration = '2400ms'", "exit 1")
	if report := r.check("--load", "--against-ref", "main"); report.Verdict != gate.Inconclusive || len(report.Probes) > 0 {
		t.Errorf("the base was not started: %s", report.Headline)
	}
}

func TestSidesTakeTurns(t *testing.T) {
	const load = "[load]\nconcurrency = 4\nduration = '2400ms'\n[gate]\ntolerance = 1\n"
	quick := alone + simulated("--ttft 40ms")
	for name, c := range map[string]struct {
		suite, base, head string
		flags             []string
		want              gate.Verdict
	}{
		"a quicker head":         {"one_at_a_time = true", alone + simulated("--ttft 120ms"), quick, []string{"--runs", "12"}, gate.Pass},
		"a slower head":          {"one_at_a_time = true", quick, alone + simulated("--ttft 200ms"), []string{"--runs", "24"}, gate.Regression},
		"more slots under load":  {load, alone + simulated("--ttft 40ms --slots 2"), quick, []string{"--load"}, gate.Pass},
		"fewer slots under load": {load, quick, alone + simulated("--ttft 80ms --slots 1"), []string{"--load"}, gate.Regression},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newServedRepo(t, c.suite, c.base)
			r.write("app.sh", c.head)
			rows := filepath.Join(r.temp, "rows.jsonl")
			live := r.check(append(c.flags, "--against-ref", "main", "--out", rows)...)
			if len(live.Probes) > 0 && live.Probes[0].Reason == gate.ReasonGeneratorLimited {
				t.Skip("this machine is too busy to offer the load")
			}
			if stored := r.check("--ledger", rows); live.Verdict != c.want || stored.Verdict != c.want {
				t.Errorf("want a %s, got %s\nand from its ledger %s", c.want, live.Headline, stored.Headline)
			}
			if turns := turnsIn(t, rows); !strings.HasPrefix(turns, "base1 head1 head2 base2 base3 head3 head4 base4") {
				t.Errorf("the turns were %s", turns)
			}
			if left := r.leftovers(); len(left) > 0 {
				t.Errorf("left: %q", left)
			}
		})
	}
}

func TestAHeadThatDiesInALaterTurn(t *testing.T) {
	t.Parallel()
	r := newServedRepo(t, "one_at_a_time = true", simulated("--ttft 20ms"))
	r.write("app.sh", dying(13)) // Its second start sends rows 11 to 15.
	result := r.check("--against-ref", "main", "--out", filepath.Join(r.temp, "rows.jsonl"))
	if result.Verdict != gate.Regression || !strings.Contains(result.Headline, "died") {
		t.Errorf("got %s", result.Headline)
	}
}

func TestTurnsOnRealLlamaCpp(t *testing.T) {
	testkit.RequireRig(t)
	llama := func(layers int) string {
		return fmt.Sprintf("exec bash '%s' llama $PORT %d m", testkit.Path(t, "rig/serve.sh"), layers)
	}
	r := newServedRepo(t, "ready = '/health'\none_at_a_time = true", llama(4))
	for layers, want := range map[int]gate.Verdict{4: gate.Pass, 5: gate.Regression} {
		r.write("app.sh", llama(layers))
		if result := r.check("--against-ref", "main"); result.Verdict != want || len(r.leftovers()) > 0 {
			t.Errorf("%d layers against 4: %s; left %q", layers, result.Headline, r.leftovers())
		}
	}
}
