package main

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// The second release added keys to version 1. If a test here fails, mend the code, not the samples.

func withKeys(name string) string { return frozen(filepath.Join("..", "v1.1", name)) }

func TestAddedKeysOpenWhole(t *testing.T) {
	checkAsksTheSame(t, withKeys("tokenlag.toml"), withKeys("tokenlag.baseline.json"))
	for _, name := range []string{"accepted.jsonl", "slower.jsonl", "load.jsonl"} {
		checkOpensWhole(t, withKeys(name))
	}
	checkBaselineOpensWhole(t, withKeys("tokenlag.baseline.json"))
}

func checkBaselineOpensWhole(t *testing.T, path string) {
	t.Helper()
	saved, err := loadBaseline(t, path).Bytes()
	testkit.Must(t, err)
	checkStillThere(t, "baseline", gjson.Parse(testkit.ReadFile(t, path)), gjson.ParseBytes(saved), nil)
}

func TestAddedKeysKeepTheirVerdicts(t *testing.T) {
	checked := func(want exit.Code, suite, ledger string) gjson.Result {
		return runForJSON(t, want, "check", "--baseline", withKeys("tokenlag.baseline.json"), "--suite", withKeys(suite), "--ledger", withKeys(ledger))
	}
	findings := []string{"v", "verdict", "name", "reason", "where", "met", "models", "runs", "identity_checked"}
	checkStillThere(t, "check", gjson.Parse(testkit.ReadFile(t, withKeys("check.json"))), checked(exit.Failed, "tokenlag.toml", "slower.jsonl"), findings)
	if met := checked(exit.OK, "load.toml", "load.jsonl").Get(`limits.#(metric=="goodput").met`); !met.Bool() {
		t.Errorf("the limit on goodput gives %q", met.Raw)
	}
}

func TestAKeptHistoryOpensWhole(t *testing.T) { checkHistoryOpensWhole(t, withKeys) }

func checkHistoryOpensWhole(t *testing.T, sample func(name string) string) {
	t.Helper()
	old := gjson.Parse(testkit.ReadFile(t, sample("history.json")))
	checkStillThere(t, "history", old, runForJSON(t, exit.OK, "history", sample("accepted.jsonl"), sample("slower.jsonl")), []string{"v", "probe", "round"})
	if diff := cmp.Diff(old.Get("series.#.rounds").Value(), runForJSON(t, exit.OK, "history", sample("branch.jsonl")).Get("series.#.rounds").Value()); diff != "" {
		t.Error(diff)
	}
}
