package main

import (
	"errors"
	"flag"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

var update = flag.Bool("update", false, "rewrite the golden files inside the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tokenlag": main})
}

// scriptCommands are what a script can call beside testscript's own. Other test files add to them.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"exits":    exitsCommand,
	"serve":    serveCommand,
	"requests": requestsCommand,
	"json":     jsonCommand,
}

type (
	endpointsKey struct{}
	serveKey     struct{}
)

// setUpServers says how a script's servers start: serve returns the URL of one that runs until the script ends.
func setUpServers(env *testscript.Env, serve func(http.Handler) string) {
	env.Values[endpointsKey{}], env.Values[serveKey{}] = map[string]*upstream.Server{}, serve
}

func startServer(ts *testscript.TestScript, handler http.Handler) (url string) {
	return ts.Value(serveKey{}).(func(http.Handler) string)(handler)
}

// TestScripts runs tokenlag as a process, over real sockets. A script that expects something of a timing belongs to TestTimedScripts.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		Cmds:                scriptCommands,
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			setUpServers(env, testkit.OnLoopback(env.Defer))
			// The race detector otherwise sleeps for a second whenever a command ends.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}

// exits CODE PROGRAM [ARG...] runs a program and checks its exit code.
func exitsCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		code = ended.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// serve NAME [FLAG...] starts a scripted endpoint and sets $NAME to its URL, or gives a running one a new script.
func serveCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 1 {
		ts.Fatalf("usage: serve NAME [FLAG...]")
	}
	var config upstream.Config
	flags := flag.NewFlagSet("serve", flag.ContinueOnError)
	flags.StringVar(&config.Model, "model", "sim-1", "")
	flags.StringVar(&config.Key, "key", "", "")
	flags.Var(duration(&config.TTFT), "ttft", "")
	flags.Var(duration(&config.Gap), "gap", "")
	flags.Var(duration(&config.PathDelay), "path-delay", "")
	flags.Var(duration(&config.PerPromptToken), "per-token", "")
	flags.Float64Var(&config.Jitter, "jitter", 0, "")
	flags.IntVar(&config.Chunks, "chunks", 1, "")
	flags.IntVar(&config.Slots, "slots", 0, "")
	flags.BoolVar(&config.ServerTiming, "server-timing", false, "")
	flags.Float64Var(&config.FailShare, "fail-share", 0, "")
	flags.IntVar(&config.FailStatus, "fail-status", 0, "")
	ts.Check(flags.Parse(args[1:]))

	endpoints := ts.Value(endpointsKey{}).(map[string]*upstream.Server)
	if running := endpoints[args[0]]; running != nil {
		running.Set(config)
		return
	}
	endpoints[args[0]] = upstream.New(config)
	ts.Setenv(args[0], startServer(ts, endpoints[args[0]])+"/v1")
}

// requests NAME COUNT checks how many requests an endpoint has had.
func requestsCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: requests NAME COUNT")
	}
	if got := ts.Value(endpointsKey{}).(map[string]*upstream.Server)[args[0]].Requests(); strconv.Itoa(got) != args[1] {
		ts.Fatalf("%s had %d requests, want %s", args[0], got, args[1])
	}
}

// json FILE PATH VALUE checks a value in a JSON file or in stdout, by its gjson path.
func jsonCommand(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 3 {
		ts.Fatalf("usage: json FILE PATH VALUE")
	}
	text := ts.ReadFile(args[0])
	if !strings.HasPrefix(args[1], "..") && !gjson.Valid(text) {
		ts.Fatalf("%s is not JSON", args[0])
	}
	if got := gjson.Get(text, args[1]).String(); (got == args[2]) == negated {
		ts.Fatalf("%s is %q", args[1], got)
	}
}
