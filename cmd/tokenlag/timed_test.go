package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// TestTimedScripts runs the scripts that expect something of a timing. They are on a fake clock,
// so tokenlag runs inside this process: they start it with `exits`, never with `exec`.
func TestTimedScripts(t *testing.T) {
	commands := maps.Clone(scriptCommands)
	commands["exits"], commands["await"] = exitsInProcess, awaitCommand
	testscript.RunT(&timedScript{T: t}, testscript.Params{
		Dir:                 testkit.InRepository("cmd/tokenlag/testdata/timed"),
		Cmds:                commands,
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			script := env.T().(*timedScript)
			script.network.AsDefault(script.T)
			env.Values[timedKey{}] = script
			setUpServers(env, func(handler http.Handler) string { return script.network.Serve(script.T, handler) })
			return nil
		},
	})
}

// A timedScript is a test that gives each of its subtests a fake clock and a network.
type timedScript struct {
	*testing.T
	network *testkit.Network
	// running holds, for each command in the background, what waits for it.
	running []func()
}

type timedKey struct{}

func (s *timedScript) Run(name string, script func(testscript.T)) {
	s.T.Run(name, func(t *testing.T) {
		testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) { script(&timedScript{T: t, network: network}) })
	})
}

// Parallel does nothing, because the scripts share the process's working directory.
func (*timedScript) Parallel()     {}
func (*timedScript) Verbose() bool { return testing.Verbose() }

// appOn is the command with a network in memory.
func appOn(network *testkit.Network, getenv func(string) string, stdout, stderr io.Writer) *app {
	a := newApp(getenv, stdout, stderr)
	a.listen, a.dial, a.clientOptions = network.Listen, network.Dial, []probe.Option{probe.WithDialer(network.Dial)}
	return a
}

// exits CODE tokenlag [ARG...] [&] runs tokenlag and checks its exit code; with & that is left to await.
func exitsInProcess(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 || args[1] != "tokenlag" {
		ts.Fatalf("usage: exits CODE tokenlag [ARG...] [&]")
	}
	script := ts.Value(timedKey{}).(*timedScript)
	script.Chdir(ts.MkAbs("."))
	inBackground := args[len(args)-1] == "&"
	if inBackground {
		args = args[:len(args)-1]
	}
	var stdout, stderr strings.Builder
	ended := make(chan exit.Code, 1)
	go func() { ended <- appOn(script.network, ts.Getenv, &stdout, &stderr).run(script.Context(), args[2:]) }()
	wait := func() {
		code := <-ended
		fmt.Fprint(ts.Stdout(), &stdout)
		fmt.Fprint(ts.Stderr(), &stderr)
		if fmt.Sprint(code) != args[0] {
			ts.Fatalf("exit code %d, want %s", code, args[0])
		}
	}
	if inBackground {
		script.running = append(script.running, wait)
	} else {
		wait()
	}
}

// await waits for the commands in the background, and joins their output.
func awaitCommand(ts *testscript.TestScript, _ bool, _ []string) {
	script := ts.Value(timedKey{}).(*timedScript)
	for _, wait := range script.running {
		wait()
	}
	script.running = nil
}
