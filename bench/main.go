// Command bench measures tokenlag as an instrument. It sets the real binary
// beside the least reader of each transport on a scripted server, which logs the
// true times, and prints the timings of docs/evidence.md:
//
//	go run ./bench
//
// The server and each reader are processes of their own. Memory is read from
// /proc, and so is measured on Linux only.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A bench holds the settings and the places of one run.
type bench struct {
	transports []transport
	passes     int
	requests   int
	streams    int
	appStreams int
	duration   time.Duration
	longer     int
	oneCore    bool
	other      string

	dir      string
	self     string
	tokenlag string
}

func main() {
	if err := dispatch(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

// dispatch runs the benchmark, or one of the two processes that it starts from its own binary.
func dispatch(args []string) error {
	if len(args) == 3 && args[0] == "serve" {
		chosen, err := chooseTransports(args[1])
		if err != nil {
			return err
		}
		return serve(chosen[0], args[2])
	}
	if len(args) > 0 && args[0] == "bare" {
		return runBare(args[1:])
	}
	b := bench{transports: transports}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.Func("transports", "a `list` of plain, tls and h2 (default: all)", func(keys string) (err error) {
		b.transports, err = chooseTransports(keys)
		return err
	})
	flags.IntVar(&b.passes, "passes", 2, "turns that each reader takes")
	flags.IntVar(&b.requests, "requests", 15, "sequential requests a pass; 0 skips them")
	flags.IntVar(&b.streams, "streams", 1000, "streams open at once; 0 skips them")
	flags.IntVar(&b.appStreams, "app-streams", 100, "streams open at once on the relay and the scripted model; 0 skips both")
	flags.DurationVar(&b.duration, "duration", 15*time.Second, "how long a pass with many streams sends")
	flags.IntVar(&b.longer, "longer", 4, "how many times longer the run for memory is, on plain HTTP; 0 skips it")
	flags.BoolVar(&b.oneCore, "one-core", runtime.GOOS == "linux", "also put server and reader on one core, on plain HTTP; needs taskset")
	flags.StringVar(&b.tokenlag, "tokenlag", "", "the `binary` to measure (default: built from this repository)")
	flags.StringVar(&b.other, "other", "", "another reader to time on one plain stream: a `program` that takes a base URL, a count and\n"+
		"a file, and writes there one line of {\"ttft_ms\",\"gap_mean_ms\"} for each request that it sent, in order")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if b.passes < 1 {
		return errors.New("-passes must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return b.run(ctx)
}

func chooseTransports(keys string) (chosen []transport, err error) {
	for key := range strings.SplitSeq(keys, ",") {
		place := slices.IndexFunc(transports, func(t transport) bool { return t.key == key })
		if place < 0 {
			return nil, fmt.Errorf("there is no transport %q", key)
		}
		chosen = append(chosen, transports[place])
	}
	return chosen, nil
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.dir, err = os.MkdirTemp("", "tokenlag-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.prepare(ctx); err != nil {
		return err
	}
	if b.requests > 0 {
		if err := b.oneStream(ctx); err != nil {
			return err
		}
	}
	if b.streams > 0 {
		if err := b.manyStreams(ctx); err != nil {
			return err
		}
	}
	if b.appStreams > 0 {
		return b.behindAnApp(ctx)
	}
	return nil
}

const suiteText = `[[probe]]
name = "bench"
prompt = "hi"
max_tokens = 128
`

// suiteFiles are by whether the transport has TLS.
var suiteFiles = map[bool]string{false: "plain.toml", true: "tls.toml"}

func (b *bench) prepare(ctx context.Context) (err error) {
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	if b.tokenlag == "" {
		b.tokenlag = b.path("tokenlag.exe")
		build := exec.CommandContext(ctx, "go", "build", "-o", b.tokenlag, "github.com/tokenlag/tokenlag/cmd/tokenlag")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building tokenlag (run this from the repository): %w\n%s", err, output)
		}
	}
	trusting := fmt.Sprintf("[endpoint]\nca_file = %q\n\n%s", caFile, suiteText)
	if err := os.WriteFile(b.path(suiteFiles[false]), []byte(suiteText), 0o600); err != nil {
		return err
	}
	return os.WriteFile(b.path(suiteFiles[true]), []byte(trusting), 0o600)
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }
