package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/sim"
)

// The server's two scripts, each under its own path.
var (
	onePath, manyPath = "/one/v1", "/many/v1"

	oneScript  = sim.Config{TTFT: 200 * time.Millisecond, Gap: 10 * time.Millisecond, Chunks: 21, UsageDelay: 100 * time.Millisecond}
	manyScript = sim.Config{TTFT: 200 * time.Millisecond, Gap: 50 * time.Millisecond, Chunks: 101}
)

// A timing is one request as a reader reports it, or as the server logs it.
// Its keys are the ledger's.
type timing struct {
	TraceID string  `json:"trace_id"`
	TTFT    float64 `json:"ttft_ms"`
	Gap     float64 `json:"gap_mean_ms"`
	Cold    bool    `json:"cold"`
}

func newTiming(traceID string, first, last time.Duration, chunks int) timing {
	return timing{TraceID: traceID, TTFT: first.Seconds() * 1000, Gap: (last - first).Seconds() * 1000 / float64(chunks-1)}
}

// serve prints its URL and answers until its standard input closes.
func serve(logPath string) error {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	mux := http.NewServeMux()
	for path, script := range map[string]sim.Config{onePath: oneScript, manyPath: manyScript} {
		script.OnAnswer = func(answer sim.Answer) {
			_, rest, _ := strings.Cut(answer.Header.Get("Traceparent"), "-")
			traceID, _, _ := strings.Cut(rest, "-")
			chunks := len(answer.Writes)
			// A line that is lost shows when the reader's row finds no partner.
			_ = json.NewEncoder(log).Encode(newTiming(traceID, answer.Writes[0], answer.Writes[chunks-1], chunks))
		}
		mux.Handle(path+"/", sim.New(script))
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	fmt.Println(server.URL)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func (b *bench) startServer(ctx context.Context) (stop func(), err error) {
	server := exec.CommandContext(ctx, b.self, "serve", b.path(truthFile))
	server.Stderr = os.Stderr
	input, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = input.Close()
		_ = server.Wait()
	}
	url, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		stop()
		return nil, fmt.Errorf("the server gave no URL: %w", err)
	}
	b.url = strings.TrimSpace(url)
	return stop, nil
}
