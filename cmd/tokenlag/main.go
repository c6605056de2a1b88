// Tokenlag gates CI on the latency of streaming LLM endpoints.
//
// It sends fixed prompts, times the stream, compares the distributions with a
// committed baseline and exits with the verdict. Start with:
//
//	tokenlag demo
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/probe"
	"github.com/tokenlag/tokenlag/internal/text/safe"
	"github.com/tokenlag/tokenlag/internal/view/progress"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets a command finish its files; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(int(run(ctx, os.Args[1:], os.Getenv, os.Stdout, os.Stderr)))
}

// An app is what every command is given.
type app struct {
	getenv func(string) string
	// stdout takes results, and stderr, through meter, progress and warnings.
	stdout, stderr io.Writer
	meter          *progress.Meter
	// code is the exit code of a command that returns no error.
	code exit.Code
	// bisecting is set by check --bisect.
	bisecting bool
	// listen, dial and clientOptions are the network. Tests on a fake clock put one in memory here.
	listen        func(network, address string) (net.Listener, error)
	dial          func(ctx context.Context, network, address string) (net.Conn, error)
	clientOptions []probe.Option
}

func newApp(getenv func(string) string, stdout, stderr io.Writer) *app {
	return &app{getenv: getenv, stdout: stdout, stderr: stderr, meter: progress.New(stderr), listen: net.Listen}
}

func run(ctx context.Context, args []string, getenv func(string) string, stdout, stderr io.Writer) exit.Code {
	return newApp(getenv, stdout, stderr).run(ctx, args)
}

func (a *app) run(ctx context.Context, args []string) exit.Code {
	root := a.rootCommand()
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		fmt.Fprintln(a.stderr, safe.Lines("tokenlag: "+err.Error()))
		a.code = exit.Inconclusive
	}
	if a.bisecting && a.code == exit.Inconclusive {
		return exit.Untestable
	}
	return a.code
}
