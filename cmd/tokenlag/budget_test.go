package main

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func init() { scriptCommands["vllm-metrics"] = vllmMetricsCommand }

// vllm-metrics NAME sets $METRICS to a page that counts 100 earlier requests and then those of an endpoint, at 20 ms each.
func vllmMetricsCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: vllm-metrics NAME")
	}
	endpoint := ts.Value(endpointsKey{}).(map[string]*upstream.Server)[args[0]]
	ts.Setenv("METRICS", startServer(ts, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const family = "vllm:time_to_first_token_seconds"
		n := endpoint.Requests() + 100
		fmt.Fprintf(w, "%[1]s_bucket{le=\"0.04\"} %[2]d\n%[1]s_count %[2]d\n%[1]s_sum %[3]f\n", family, n, float64(n)*0.02)
	})))
}

// runForBudget returns what tokenlag prints, once it has exited with the code.
func runForBudget(t *testing.T, code int, args ...string) string {
	t.Helper()
	command := exec.Command("tokenlag", args...)
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	if command.ProcessState.ExitCode() != code {
		t.Fatalf("tokenlag %s: %v, want exit code %d\n%s%s", args[0], err, code, stdout, &stderr)
	}
	return string(stdout)
}

func TestBudgetManualShowsWhatTheExamplePrints(t *testing.T) {
	manual := testkit.ReadFile(t, "../../docs/budget.md")
	for _, name := range []string{"budget", "alert"} {
		printed := runForBudget(t, 1, name, "--suite", "../../examples/budget.toml", "--ledger", "../../examples/budget.jsonl")
		opening := strings.Join(strings.Split(printed, "\n\n")[:2], "\n\n")
		if !strings.Contains(strings.ReplaceAll(manual, "\r", ""), opening) {
			t.Errorf("docs/budget.md lacks:\n%s", opening)
		}
	}
}

func TestRAGExampleOnRealLlamaCppBlamesEachDelayOnItsOwner(t *testing.T) {
	testkit.RequireRig(t)
	const example = "../../examples/rag"
	service := filepath.Join(t.TempDir(), "rag")
	if output, err := exec.Command("go", "build", "-C", example, "-o", service, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	llama := testkit.Serve(t, "llama", 4, "tiny")
	for _, test := range []struct {
		delay, blamed, owner string
		code                 int
	}{
		{"-delay-retrieval=0", "", "", 0},
		{"-delay-retrieval=700ms", "retrieval", "search", 1},
		{"-delay-rerank=700ms", "rerank", "relevance", 1},
		{"-delay-untraced=700ms", "residual", "", 1},
	} {
		t.Run(test.delay, func(t *testing.T) {
			rows, traces := filepath.Join(t.TempDir(), "rows.jsonl"), filepath.Join(t.TempDir(), "traces.jsonl")
			url := startRAG(t, service, "-listen=127.0.0.1:0", "-llama="+llama.URL, "-traces="+traces, test.delay)
			runForBudget(t, 0, "probe", "--suite", example+"/tokenlag.toml", "--url", url, "--runs", "10", "--out", rows)
			judge := []string{"budget", "--suite", example + "/tokenlag.toml", "--ledger", rows, "--traces", traces}
			t.Log(runForBudget(t, test.code, judge...))

			result := gjson.Parse(runForBudget(t, test.code, append(judge, "--format", "json")...))
			if result.Get("n").Int() != 10 || result.Get("stages.#(ms.n==10)#|#").Int() != 6 {
				t.Error("not every stage of every request was measured")
			}
			blamed, owner := result.Get("largest_overrun").Str, result.Get("overruns.0.owner").Str
			if test.code == 1 && (blamed != test.blamed || owner != test.owner) {
				t.Errorf("blamed %q of %q, want %q of %q", blamed, owner, test.blamed, test.owner)
			}
		})
	}
}

func startRAG(t *testing.T, program string, args ...string) (url string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("the service ended before it was ready: %v", err)
	}
	return strings.TrimSpace(strings.TrimPrefix(line, "ready "))
}
