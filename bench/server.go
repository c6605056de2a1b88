package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/loadtest/fdtable"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// The server's two scripts, each under its own path.
var (
	onePath, manyPath = "/one/v1", "/many/v1"

	oneScript  = upstream.Config{TTFT: 200 * time.Millisecond, Gap: 10 * time.Millisecond, Chunks: 21, UsageDelay: 100 * time.Millisecond}
	manyScript = upstream.Config{TTFT: 200 * time.Millisecond, Gap: 50 * time.Millisecond, Chunks: 101}
)

// A timing is one request as a reader reports it, or as the server logs it.
// Its keys are the ledger's.
type timing struct {
	TraceID string  `json:"trace_id"`
	TTFT    float64 `json:"ttft_ms"`
	Gap     float64 `json:"gap_mean_ms"`
	Cold    bool    `json:"cold"`
}

func newTiming(traceID string, s stamps) timing {
	return timing{TraceID: traceID, TTFT: s.first.Seconds() * 1000, Gap: (s.last - s.first).Seconds() * 1000 / float64(s.chunks-1)}
}

// serve prints its URL and answers until its standard input closes.
func serve(over transport, dir string) error {
	log, err := os.OpenFile(filepath.Join(dir, truthFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	mux := http.NewServeMux()
	for path, script := range map[string]upstream.Config{onePath: oneScript, manyPath: manyScript} {
		script.OnAnswer = func(answer upstream.Answer) {
			_, rest, _ := strings.Cut(answer.Header.Get("Traceparent"), "-")
			traceID, _, _ := strings.Cut(rest, "-")
			chunks := len(answer.Writes)
			// A line that is lost shows when the reader's row finds no partner.
			_ = json.NewEncoder(log).Encode(newTiming(traceID, stamps{answer.Writes[0], answer.Writes[chunks-1], chunks}))
		}
		mux.Handle(path+"/", upstream.New(script))
	}
	fdtable.Grow()
	server, err := over.serve(mux, filepath.Join(dir, caFile))
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Println(server.URL)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// A setting is what a server and its readers run under.
type setting struct {
	transport
	// launcher goes before the command of each process.
	launcher []string
	url      string
}

func (s setting) command(words ...string) []string { return slices.Concat(s.launcher, words) }

// withServer starts a server for the setting, and hands measure the setting with its URL.
func (b *bench) withServer(ctx context.Context, s setting, measure func(setting) error) error {
	command := s.command(b.self, "serve", s.key, b.dir)
	server := exec.CommandContext(ctx, command[0], command[1:]...)
	server.Stderr = os.Stderr
	input, err := server.StdinPipe()
	if err != nil {
		return err
	}
	output, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer func() {
		_ = input.Close()
		_ = server.Wait()
	}()
	url, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return fmt.Errorf("the server gave no URL: %w", err)
	}
	s.url = strings.TrimSpace(url)
	return measure(s)
}
