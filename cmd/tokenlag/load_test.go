package main

import (
	"bufio"
	"context"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func init() {
	scriptCommands["soon"] = soonCommand
	scriptCommands["medianof"] = medianOfCommand
}

// soon sets $START to a time that every shard has to wait for.
func soonCommand(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("START", time.Now().Add(2*time.Second).Format(time.RFC3339Nano))
}

// medianof PATH LEDGER... checks that a figure in stdout is the median TTFT of the ledgers' warm rows.
func medianOfCommand(ts *testscript.TestScript, _ bool, args []string) {
	var ttfts []float64
	for _, file := range args[1:] {
		for _, ttft := range gjson.Get(ts.ReadFile(file), "..#(cold==false)#.ttft_ms").Array() {
			ttfts = append(ttfts, ttft.Float())
		}
	}
	slices.Sort(ttfts)
	want := (ttfts[len(ttfts)/2] + ttfts[(len(ttfts)-1)/2]) / 2
	if got := gjson.Get(ts.ReadFile("stdout"), args[0]).Float(); math.Abs(got-want) > 0.001 {
		ts.Fatalf("%s is %v, and the median of the %d rows is %v", args[0], got, len(ttfts), want)
	}
}

// startSimulate runs the command until the test ends, and returns the URL that it prints.
func startSimulate(t *testing.T, args ...string) string {
	t.Helper()
	output, stdout := io.Pipe()
	var stderr strings.Builder
	ended := make(chan exit.Code, 1)
	go func() {
		defer stdout.Close()
		ended <- run(t.Context(), append([]string{"simulate", "--listen", "0"}, args...), testkit.Env(nil), stdout, &stderr)
	}()
	t.Cleanup(func() {
		if code := <-ended; code != exit.OK || !strings.Contains(stderr.String(), "simulated") {
			t.Errorf("simulate exited %d, saying:\n%s", code, &stderr)
		}
	})
	url, err := bufio.NewReader(output).ReadString('\n')
	if err != nil || !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatalf("simulate printed %q: %v", url, err)
	}
	return strings.TrimSpace(url)
}

// An interrupter presses Ctrl-C at the first failed request that is explained.
type interrupter context.CancelFunc

func (cancel interrupter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "a request failed") {
		cancel()
	}
	return len(line), nil
}

func TestInterruptedLoadOnSimulateKeepsItsRowsAndPrintsWhatItHas(t *testing.T) {
	url := startSimulate(t, "--ttft", "30ms", "--gap", "0s", "--model", "served-1", "--fail-share", "0.05", "--seed", "3")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows := filepath.Join(t.TempDir(), "rows.jsonl")
	var live, reread strings.Builder
	code := run(ctx, []string{"load", "--url", url, "--model", "m", "--concurrency", "1", "--duration", "1m", "--out", rows, "--format", "json"},
		testkit.Env(nil), &live, interrupter(cancel))
	result := gjson.Parse(live.String())
	if code != exit.Inconclusive || result.Get("stopped").Str != "interrupt" || result.Get("steps.0.failed").Int() != 1 ||
		result.Get("steps.0.ttft_ms.p50").Float() < 30 || result.Get("sheet.served_models.0").Str != "served-1" {
		t.Fatalf("exit %d with\n%s", code, &live)
	}
	code = run(t.Context(), []string{"load", "--ledger", rows, "--format", "json"}, testkit.Env(nil), &reread, io.Discard)
	if code != exit.Inconclusive || gjson.Get(reread.String(), "steps").Raw != result.Get("steps").Raw {
		t.Errorf("the rows give exit %d and\n%s\nwant\n%s", code, &reread, &live)
	}
}
