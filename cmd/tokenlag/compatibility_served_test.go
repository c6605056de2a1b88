package main

import (
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// The third release added keys for served apps. If a test here fails, mend the code, not the samples.

func servedSample(name string) string { return frozen(filepath.Join("..", "v1.2", name)) }

func TestServedSamplesOpenWhole(t *testing.T) {
	checkAsksTheSame(t, servedSample("tokenlag.toml"), servedSample("tokenlag.baseline.json"))
	for _, name := range []string{"accepted.jsonl", "slower.jsonl", "turns.jsonl", "sweep.jsonl"} {
		checkOpensWhole(t, servedSample(name))
	}
	checkBaselineOpensWhole(t, servedSample("tokenlag.baseline.json"))
	checkHistoryOpensWhole(t, servedSample)
}

func TestServedSamplesKeepTheirVerdicts(t *testing.T) {
	checked := func(want exit.Code, suite, ledger string) gjson.Result {
		return runForJSON(t, want, "check", "--baseline", servedSample("tokenlag.baseline.json"),
			"--suite", servedSample(suite), "--ledger", servedSample(ledger))
	}
	findings := []string{"v", "verdict", "name", "reason", "where", "met", "models", "runs"}
	for ledger, report := range map[string]string{"slower.jsonl": "check.json", "turns.jsonl": "turns.json"} {
		old := gjson.Parse(testkit.ReadFile(t, servedSample(report)))
		checkStillThere(t, report, old, checked(exit.Failed, "tokenlag.toml", ledger), findings)
	}
	if met := checked(exit.OK, "sweep.toml", "sweep.jsonl").Get(`limits.#(metric=="capacity").met`); !met.Bool() {
		t.Errorf("the limit on capacity gives %q", met.Raw)
	}
}
