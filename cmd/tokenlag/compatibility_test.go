package main

import (
	"bytes"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/baseline"
	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/ingest"
	"github.com/tokenlag/tokenlag/internal/ledger"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/suite"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// If a test here fails, users' committed files would break: mend the code, not the samples.

func frozen(name string) string { return filepath.Join("..", "..", "testdata", "v1", name) }

func loadBaseline(t *testing.T, path string) *baseline.File {
	t.Helper()
	file, err := baseline.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func runWithFrozenSuite(t *testing.T, want exit.Code, args ...string) gjson.Result {
	t.Helper()
	return runForJSON(t, want, append(args, "--suite", frozen("tokenlag.toml"))...)
}

func runForJSON(t *testing.T, want exit.Code, args ...string) gjson.Result {
	t.Helper()
	var stdout bytes.Buffer
	args = append(args, "--format", "json")
	if code := run(t.Context(), args, testkit.Env(nil), &stdout, io.Discard); code != want {
		t.Fatalf("%q exits %d, want %d:\n%s", args, code, want, &stdout)
	}
	return gjson.Parse(stdout.String())
}

// checkStillThere finds every key of old in now, with its type. Those named by
// exact must have their values too, and if exact is nil, all must.
func checkStillThere(t *testing.T, path string, old, now gjson.Result, exact []string) {
	t.Helper()
	switch key := path[strings.LastIndex(path, "/")+1:]; {
	case key == "notes" || key == "next_steps":
		// Advice may come and go.
	case !now.Exists() || old.Type != now.Type:
		t.Errorf("%s was %.40s and is %.40s", path, old.Raw, now.Raw)
	case old.Type != gjson.JSON || slices.Contains(exact, key):
		if (exact == nil || slices.Contains(exact, key)) && !cmp.Equal(old.Value(), now.Value()) {
			t.Errorf("%s was %s and is %s", path, old.Raw, now.Raw)
		}
	default:
		old.ForEach(func(key, value gjson.Result) bool {
			checkStillThere(t, path+"/"+key.String(), value, now.Get(gjson.Escape(key.String())), exact)
			return true
		})
	}
}

func TestVersion1SuiteStillAsksTheSame(t *testing.T) {
	checkAsksTheSame(t, frozen("tokenlag.toml"), frozen("tokenlag.baseline.json"))
}

func checkAsksTheSame(t *testing.T, suitePath, baselinePath string) {
	t.Helper()
	file, err := suite.Read(suitePath)
	if err != nil || len(file.Probes) != 2 {
		t.Fatalf("%d probes, %v", len(file.Probes), err)
	}
	accepted := loadBaseline(t, baselinePath)
	for _, probe := range file.Probes {
		work := probe.Work()
		now := gate.Request{PromptSHA: work.PromptSHA(), RequestSHA: work.RequestSHA(), MaxTokens: work.MaxTokens}
		if old := accepted.Rounds("local", probe.Name)[0].Request; old != now {
			t.Errorf("%s was %+v and is %+v", probe.Name, old, now)
		}
	}
}

func TestVersion1LedgerOpensWhole(t *testing.T) { checkOpensWhole(t, frozen("slower.jsonl")) }

func checkOpensWhole(t *testing.T, path string) {
	t.Helper()
	lines := slices.Collect(strings.Lines(testkit.ReadFile(t, path)))
	rows, err := ingest.Read([]string{path}, func(warning string) { t.Error(warning) })
	if err != nil || len(rows) != len(lines) {
		t.Fatalf("%d rows of %d, %v", len(rows), len(lines), err)
	}
	for i, row := range rows {
		now, _ := json.Marshal(row)
		checkStillThere(t, "row", gjson.Parse(lines[i]), gjson.ParseBytes(now), nil)
	}
}

func TestVersion1BaselineOpensWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.json")
	runWithFrozenSuite(t, 0, "record", "--ledger", frozen("accepted.jsonl"), "--baseline", path)
	old, now := loadBaseline(t, frozen("tokenlag.baseline.json")), loadBaseline(t, path)
	for _, probe := range []string{"short-question", "summary"} {
		// That baseline has no column for these, and its ledger does.
		later := cmp.Options{cmpopts.IgnoreFields(gate.Sample{}, "FirstText", "Bursts"), cmpopts.IgnoreFields(gate.Round{}, "Cold")}
		if diff := cmp.Diff(old.Rounds("local", probe), now.Rounds("local", probe), later); diff != "" || len(old.Rounds("local", probe)) != 1 {
			t.Errorf("%s differs from its own ledger: %s", probe, diff)
		}
	}
}

func TestVersion1Verdicts(t *testing.T) {
	accepted := "--baseline=" + frozen("tokenlag.baseline.json")
	// Wording and statistics may improve; the shape and the findings stay.
	findings := []string{"v", "verdict", "name", "status", "reason", "silent", "models", "baseline_models", "runs", "tag", "round"}
	slower := runWithFrozenSuite(t, exit.Failed, "check", accepted, "--ledger", frozen("slower.jsonl"))
	checkStillThere(t, "check", gjson.Parse(testkit.ReadFile(t, frozen("check.json"))), slower, findings)

	if same := runWithFrozenSuite(t, 0, "check", accepted, "--ledger", frozen("accepted.jsonl")); same.Get("verdict").Str != "pass" {
		t.Errorf("the accepted round gives %s", same.Get("verdict"))
	}
}

// A baseline holds this ID, so another one would let the round be recorded twice.
func TestVersion1PlainRows(t *testing.T) {
	rows, err := ingest.Read([]string{frozen("plain.jsonl")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	rounds := ledger.Rounds(rows)
	if len(rounds) != 1 || rounds[0].ID != "plain-8f9d801443f9" || rounds[0].Tag != "laptop" {
		t.Fatalf("rounds %+v", rounds)
	}
	if samples := rounds[0].Gate(ledger.DefaultProbe, ledger.ArmHead).Samples; len(samples) != 13 || samples[4].Failure != metric.Failed {
		t.Errorf("samples %+v", samples)
	}
}
