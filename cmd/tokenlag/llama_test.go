package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/metric"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tidwall/gjson"
)

func TestGateOnRealLlamaCpp(t *testing.T) {
	testkit.RequireRig(t)
	baselinePath := t.TempDir() + "/baseline.json"
	tokenlag := func(command, url string, more ...string) (exit.Code, string) {
		var stdout, stderr strings.Builder
		args := []string{command, "--url", url, "--model", "tiny", "--baseline", baselinePath, "--format", "json"}
		code := run(t.Context(), append(args, more...), func(string) string { return "" }, &stdout, &stderr)
		if code == exit.Inconclusive {
			t.Fatalf("%s could not finish:\n%s%s", command, stdout.String(), stderr.String())
		}
		return code, stdout.String()
	}
	expect := func(server testkit.Server, wantCode exit.Code, want gate.Verdict, more ...string) probeJSON {
		code, output := tokenlag("check", server.URL, more...)
		var result checkJSON
		if err := json.Unmarshal([]byte(output), &result); err != nil {
			t.Fatal(err)
		}
		if code != wantCode || result.Verdict != want {
			t.Fatalf("want %s with exit code %d, got %d:\n%s", want, wantCode, code, output)
		}
		probe := result.Probes[0]
		t.Logf("%s\n%s\nttft %+v\ngap %+v", result.Headline, probe.Cause, probe.Metrics[metric.TTFT], probe.Metrics[metric.Gap])
		return probe
	}

	original := testkit.Serve(t, "llama", 4, "tiny")
	// A shared machine's own speed can move twofold within minutes, so one round is too few.
	for range 3 {
		tokenlag("record", original.URL)
	}
	expect(original, exit.OK, gate.Pass)

	doubled := testkit.Serve(t, "llama", 8, "tiny")
	// Only in pairs does the machine's speed cancel, so only there must both phases show.
	paired := expect(doubled, exit.Failed, gate.Regression, "--against", original.URL, "--runs", "10")
	if !strings.Contains(paired.Cause, "before the first token") || !strings.Contains(paired.Cause, "generation slowed") {
		t.Errorf("twice the layers slow both phases, but the cause is %q", paired.Cause)
	}
	if heavier := expect(doubled, exit.Failed, gate.Regression); heavier.Reason != gate.ReasonWait && heavier.Reason != gate.ReasonGeneration {
		t.Errorf("the cause names neither phase: %q", heavier.Cause)
	}
	if renamed := expect(testkit.Serve(t, "llama", 8, "other"), exit.OK, gate.Reroute, "--runs", "10"); !renamed.Silent {
		t.Error("the requested model is unchanged, so the reroute must be silent")
	}
}

func TestTheFirstCommandsOnRealServers(t *testing.T) {
	testkit.RequireRig(t)
	for _, kind := range []string{"llama", "ollama"} {
		t.Run(kind, func(t *testing.T) {
			server, doubled := testkit.Serve(t, kind, 4, "tiny"), testkit.Serve(t, kind, 8, "tiny")
			t.Chdir(t.TempDir())
			expect := func(passes bool, args ...string) {
				var output strings.Builder
				code := run(t.Context(), args, testkit.Env(nil), &output, &output)
				if (code == exit.OK) != passes || code == exit.Inconclusive {
					t.Fatalf("%v: exit code %d:\n%s", args, code, output.String())
				}
			}
			expect(true, "init", "--url", server.URL, "--model", "tiny")
			expect(true, "record", "--runs", "10")
			expect(true, "check", "--runs", "10")
			// Ollama's digest shows the other weights, which may make the verdict a reroute.
			expect(false, "check", "--runs", "10", "--url", doubled.URL, "--on-reroute", "fail")
		})
	}
}

func TestTheSuiteOfInitNamesALostCacheOnRealLlamaCpp(t *testing.T) {
	cached := testkit.Serve(t, "llama", 1, "tiny")
	t.Setenv("LLAMA_ARG_CACHE_PROMPT", "0")
	uncached := testkit.Serve(t, "llama", 1, "tiny")
	t.Chdir(t.TempDir())
	tokenlag := func(want exit.Code, args ...string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		if code := run(t.Context(), args, testkit.Env(nil), &stdout, &stderr); code != want {
			t.Fatalf("%v: exit code %d, want %d:\n%s%s", args, code, want, &stdout, &stderr)
		}
		return stdout.String()
	}
	tokenlag(exit.OK, "init", "--url", cached.URL, "--model", "tiny")
	tokenlag(exit.OK, "record", "--runs", "10")
	for _, sideBySide := range [][]string{nil, {"--against", cached.URL}} {
		result := tokenlag(exit.Failed, append([]string{"check", "--url", uncached.URL, "--runs", "10", "--format", "json"}, sideBySide...)...)
		blamed := blamedIn(t, result)
		t.Logf("%q\n%s", blamed, gjson.Get(result, "[headline,probes.#.cause]"))
		if !slices.Contains(blamed, "conversation@later-turns: cache") {
			t.Errorf("the cache is not named:\n%s", result)
		}
	}
}
