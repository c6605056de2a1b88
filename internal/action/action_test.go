package action

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/action/runner"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

func TestEachStepHasItsOwnFiles(t *testing.T) {
	w := gated(t)
	first, second := w.check(slow), w.check(steady)
	for verdict, done := range map[string]finished{"regression": first, "pass": second} {
		folder := done.outputs["results"]
		if !filepath.IsLocal(folder) || strings.Contains("/"+folder, "/.") {
			t.Errorf("%s is hidden or not relative to the workspace", folder)
		}
		testkit.WantIn(t, testkit.ReadFile(w, done.outputs["report"]), "<html", "<svg")
		testkit.WantIn(t, testkit.ReadFile(w, filepath.Join(folder, "report.json")), `"verdict": "`+verdict+`"`)
		testkit.WantIn(t, testkit.ReadFile(w, filepath.Join(folder, "report.md")), done.summary)
		w.step(with{"ledger": done.outputs["ledger"]}).want(done.code, verdict)
	}
}

func TestBadInputIsInconclusiveAndReported(t *testing.T) {
	for want, inputs := range map[string]with{
		"use check, record or probe": {"mode": "chek"},
		"use true or false":          {"reset": "yes"},
		"use auto, always or never":  {"comment": "true"},
		"a whole number":             {"runs": "0"},
		"absent.toml":                {"suite": "absent.toml"},
		"no ledger at absent":        {"ledger": "absent/*.jsonl"},
		"no probe `other`":           {"probes": "chat, other"},
		"reads no `ledger`":          {"mode": "probe"},
		"nothing to record":          {"mode": "record", "against": "http://127.0.0.1"},
		"has the tag `europe`":       {"tag": "europe"},
	} {
		t.Run(want, func(t *testing.T) {
			w := gated(t)
			done := w.check(steady, inputs).want(exit.Inconclusive, "inconclusive")
			for _, shown := range []string{done.summary, done.annotations("error"), testkit.ReadFile(w, done.outputs["junit"])} {
				testkit.WantIn(t, shown, want)
			}
			testkit.WantIn(t, testkit.ReadFile(w, done.outputs["report"]), "Inconclusive")
		})
	}
}

func TestALedgerNeedsNoKeyAndNoRunner(t *testing.T) {
	w := gated(t)
	w.writeSuite("http://127.0.0.1/v1")
	testkit.WriteFile(w, "rows/a.jsonl", testkit.ReadFile(w, w.ledger(steady)))
	testkit.WriteFile(w, "rows/b.jsonl", testkit.ReadFile(w, w.ledger(slow)))
	env := with{"INPUT_LEDGER": "rows/a.jsonl\nrows/b*", "GITHUB_API_URL": w.api.URL}
	if code := Run(t.Context(), func(name string) string { return env[name] }, io.Discard); code != exit.Failed {
		t.Errorf("exit %d", code)
	}
}

func TestACancelledRunLeavesTheCommentAlone(t *testing.T) {
	w := gated(t)
	w.onOwnPullRequest()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w.env["INPUT_URL"], w.env["INPUT_MODEL"] = w.endpoint(upstream.New(upstream.Config{})), "model"
	var log strings.Builder
	if code := Run(ctx, func(name string) string { return w.env[name] }, &log); code != exit.Inconclusive {
		t.Errorf("exit %d", code)
	}
	testkit.WantNotIn(t, log.String(), "::warning")
	w.wantNoComment()
}

func TestRunnerTag(t *testing.T) {
	for want, run := range map[string]runner.Context{
		"github-ubuntu":       {RunnerOS: "Linux", RunnerArch: "X64"},
		"github-ubuntu-arm64": {RunnerOS: "Linux", RunnerArch: "ARM64"},
		"github-macos-arm64":  {RunnerOS: "macOS", RunnerArch: "ARM64"},
		"github-windows":      {RunnerOS: "Windows", RunnerArch: "X64"},
		"self-hosted-linux":   {RunnerOS: "Linux", RunnerArch: "X64", SelfHosted: true},
	} {
		if got := runnerTag(run); got != want {
			t.Errorf("runnerTag(%+v) = %q, want %q", run, got, want)
		}
	}
}
