package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tokenlag/tokenlag/internal/stats"
)

const (
	truthFile = "truth.jsonl"
	rowsFile  = "rows.jsonl"
	caFile    = "ca.pem"
)

// A reading is how far one reader was from the truth, over all its passes.
type reading struct {
	name    string
	command []string
	// passErrors is the p99 TTFT error of each pass.
	passErrors []float64
	// ttftErrors are reported minus true, in milliseconds; gapErrors the same as a share of the true gap.
	ttftErrors, gapErrors []float64
	peakBytes             float64
	cpu                   time.Duration
}

// takeTurns runs the readers in rotation, so that a busy spell of the machine falls on all of them.
func (b *bench) takeTurns(ctx context.Context, passes int, readings ...*reading) error {
	for pass := range passes {
		for i := range readings {
			reading := readings[(pass+i)%len(readings)]
			if err := b.pass(ctx, reading); err != nil {
				return fmt.Errorf("%s: %w", reading.name, err)
			}
			fmt.Fprintf(os.Stderr, "%s, pass %d of %d: p99 TTFT error %.2f ms\n", reading.name, pass+1, passes, reading.passErrors[pass])
		}
	}
	return nil
}

func (b *bench) pass(ctx context.Context, r *reading) error {
	for _, name := range []string{truthFile, rowsFile} {
		if err := os.WriteFile(b.path(name), nil, 0o600); err != nil {
			return err
		}
	}
	if err := r.execute(ctx); err != nil {
		return err
	}
	reported, err := readTimings(b.path(rowsFile))
	if err != nil {
		return err
	}
	truth, err := readTimings(b.path(truthFile))
	if err != nil {
		return err
	}
	before := len(r.ttftErrors)
	if err := r.compare(reported, truth); err != nil {
		return err
	}
	r.passErrors = append(r.passErrors, stats.Quantile(sizes(r.ttftErrors[before:]), 0.99))
	return nil
}

// compare pairs each request with the server's line for it: by trace ID, or else by order.
func (r *reading) compare(reported, truth []timing) error {
	if len(reported) != len(truth) || len(truth) < 2 {
		return fmt.Errorf("it reported %d requests, and the server answered %d", len(reported), len(truth))
	}
	byTrace := map[string]timing{}
	for _, line := range truth {
		byTrace[line.TraceID] = line
	}
	for i, got := range reported {
		want, found := truth[i], true
		if got.TraceID != "" {
			want, found = byTrace[got.TraceID]
		}
		if !found {
			return fmt.Errorf("the server has no line for trace %s", got.TraceID)
		}
		if i > 0 && !got.Cold {
			r.ttftErrors = append(r.ttftErrors, got.TTFT-want.TTFT)
			r.gapErrors = append(r.gapErrors, got.Gap/want.Gap-1)
		}
	}
	return nil
}

func (r *reading) execute(ctx context.Context) error {
	command := exec.CommandContext(ctx, r.command[0], r.command[1:]...)
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	// The rusage of a child starts from its parent's size, so the peak is polled instead.
	poll := time.Tick(50 * time.Millisecond)
	for {
		select {
		case <-poll:
			r.peakBytes = max(r.peakBytes, peakResident(command.Process.Pid))
		case err := <-ended:
			if err != nil {
				return fmt.Errorf("%w\n%s", err, &output)
			}
			r.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			return nil
		}
	}
}

// peakResident is 0 where /proc does not tell.
func peakResident(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024
}

func readTimings(path string) ([]timing, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var timings []timing
	for decoder := json.NewDecoder(file); decoder.More(); {
		var line timing
		if err := decoder.Decode(&line); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		timings = append(timings, line)
	}
	return timings, nil
}

// sizes drops the signs, so that errors either way cannot cancel.
func sizes(errors []float64) []float64 {
	sizes := slices.Clone(errors)
	for i, value := range sizes {
		sizes[i] = math.Abs(value)
	}
	slices.Sort(sizes)
	return sizes
}
