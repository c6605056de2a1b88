// Command bench measures tokenlag as an instrument. It sets the real binary
// beside a bare-socket reader on one scripted server, which logs the true times,
// and prints the table of docs/accuracy.md:
//
//	go run ./bench
//
// The server and each reader are processes of their own. Memory is read from
// /proc, and so is measured on Linux only.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"
)

// A bench holds the settings and the places of one run.
type bench struct {
	passes   int
	requests int
	streams  int
	duration time.Duration
	longer   int
	other    string

	dir      string
	self     string
	tokenlag string
	url      string
}

func main() {
	if err := dispatch(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

// dispatch runs the benchmark, or one of the two processes that it starts from its own binary.
func dispatch(args []string) error {
	if len(args) == 2 && args[0] == "serve" {
		return serve(args[1])
	}
	if len(args) > 0 && args[0] == "bare" {
		return runBare(args[1:])
	}
	var b bench
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&b.passes, "passes", 2, "turns that each reader takes")
	flags.IntVar(&b.requests, "requests", 30, "sequential requests a pass; 0 skips them")
	flags.IntVar(&b.streams, "streams", 1000, "streams open at once; 0 skips them")
	// The heap needs about 25 seconds of this load to reach its working size.
	flags.DurationVar(&b.duration, "duration", 30*time.Second, "length of a pass with many streams")
	flags.IntVar(&b.longer, "longer", 10, "how many times longer the run for memory is; 0 skips it")
	flags.StringVar(&b.other, "other", "", "another reader to time on one stream: a `program` that takes a base URL, a count and\n"+
		"a file, and writes there one line of {\"ttft_ms\",\"gap_mean_ms\"} for each request that it sent, in order")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if b.passes < 1 {
		return fmt.Errorf("-passes must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return b.run(ctx)
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.dir, err = os.MkdirTemp("", "tokenlag-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.prepare(ctx); err != nil {
		return err
	}
	stopServer, err := b.startServer(ctx)
	if err != nil {
		return err
	}
	defer stopServer()
	if b.requests > 0 {
		if err := b.oneStream(ctx); err != nil {
			return err
		}
	}
	if b.streams > 0 {
		return b.manyStreams(ctx)
	}
	return nil
}

const suiteText = `[[probe]]
name = "bench"
prompt = "hi"
max_tokens = 128
`

func (b *bench) prepare(ctx context.Context) (err error) {
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	b.tokenlag = b.path("tokenlag.exe")
	build := exec.CommandContext(ctx, "go", "build", "-o", b.tokenlag, "github.com/tokenlag/tokenlag/cmd/tokenlag")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building tokenlag (run this from the repository): %w\n%s", err, output)
	}
	return os.WriteFile(b.path("suite.toml"), []byte(suiteText), 0o600)
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }
