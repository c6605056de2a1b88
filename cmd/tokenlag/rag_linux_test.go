package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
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
	if unchanged := r.check("--against-ref", "HEAD"); unchanged.Verdict != gate.Pass {
		t.Errorf("the unchanged example got: %s", unchanged.Headline)
	}

	service := testkit.ReadFile(t, filepath.Join(r.dir, "service.go"))
	r.write("service.go", strings.Replace(service, "time.Sleep(s.rerankDelay)", "time.Sleep(300 * time.Millisecond)", 1))
	if slowed := r.check("--against-ref", "HEAD", "--results", "results"); slowed.Verdict != gate.Regression {
		t.Errorf("the slower rerank got: %s", slowed.Headline)
	}
	comment := testkit.ReadFile(t, filepath.Join(r.dir, "results", "report.md"))
	t.Log(comment)
	beforeTheFold, _, _ := strings.Cut(comment, "<details>")
	testkit.WantIn(t, beforeTheFold, "in the stage `rerank`, owned by `relevance`", "Rerank fewer candidates")
}
