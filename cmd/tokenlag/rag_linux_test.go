package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestRAGExampleNamesTheStageThatAChangeSlowed(t *testing.T) {
	if os.Getenv("TOKENLAG_E2E") == "" {
		t.Skip("this builds the example and the OpenTelemetry SDK, so it needs TOKENLAG_E2E=1")
	}
	r := newServedRepo(t, "", "")
	files, err := os.ReadDir("../../examples/rag")
	testkit.Must(t, err)
	for _, file := range files {
		r.write(file.Name(), testkit.ReadFile(t, filepath.Join("../../examples/rag", file.Name())))
	}
	r.commit()
	comment := func(want exit.Code) string {
		command := r.command("tokenlag", "check", "--against-ref", "HEAD", "--results", "results")
		output, err := command.CombinedOutput()
		if command.ProcessState.ExitCode() != int(want) {
			t.Fatalf("%v, want exit code %d:\n%s", err, want, output)
		}
		return testkit.ReadFile(t, filepath.Join(r.dir, "results", "report.md"))
	}
	comment(exit.OK)
	testkit.WantIn(t, testkit.ReadFile(t, filepath.Join(r.dir, "results", "ledger.jsonl")), `"cache":"bust"`, `"rerank":`)

	service := testkit.ReadFile(t, filepath.Join(r.dir, "service.go"))
	r.write("service.go", strings.Replace(service, "time.Sleep(s.rerankDelay)", "time.Sleep(300 * time.Millisecond)", 1))
	slowed := comment(exit.Failed)
	t.Log(slowed)
	beforeTheFold, _, _ := strings.Cut(slowed, "<details>")
	testkit.WantIn(t, beforeTheFold, "in the stage `rerank`, owned by `relevance`", "Rerank fewer candidates")
}
