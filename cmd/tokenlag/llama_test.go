package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/exit"
	"github.com/tokenlag/tokenlag/internal/report"
	"github.com/tokenlag/tokenlag/internal/sharedtest"
)

func TestGateOnRealLlamaCpp(t *testing.T) {
	sharedtest.RequireRig(t)
	baselinePath := t.TempDir() + "/baseline.json"
	tokenlag := func(command, url string) (exit.Code, string) {
		var stdout, stderr strings.Builder
		args := []string{command, "--url", url, "--model", "tiny", "--baseline", baselinePath, "--format", "json"}
		code := run(t.Context(), args, func(string) string { return "" }, &stdout, &stderr)
		if code == exit.Inconclusive {
			t.Fatalf("%s could not finish:\n%s%s", command, stdout.String(), stderr.String())
		}
		return code, stdout.String()
	}
	expect := func(server sharedtest.Server, wantCode exit.Code, want gate.Verdict) gate.ProbeResult {
		defer server.Stop()
		code, output := tokenlag("check", server.URL)
		var result report.CheckJSON
		if err := json.Unmarshal([]byte(output), &result); err != nil {
			t.Fatal(err)
		}
		if code != wantCode || result.Verdict != want {
			t.Fatalf("want %s with exit code %d, got %d:\n%s", want, wantCode, code, output)
		}
		probe := result.Probes[0]
		t.Logf("%s\n%s\nttft %+v\ngap %+v", result.Headline, probe.Cause, probe.Metrics[gate.TTFT], probe.Metrics[gate.Gap])
		return probe
	}

	original := sharedtest.Serve(t, "llama", 4, "tiny")
	tokenlag("record", original.URL)
	expect(original, exit.OK, gate.Pass)

	heavier := expect(sharedtest.Serve(t, "llama", 8, "tiny"), exit.Failed, gate.Regression)
	if !strings.Contains(heavier.Cause, "before the first token") || !strings.Contains(heavier.Cause, "generation slowed") {
		t.Errorf("twice the layers slow both phases, but the cause is %q", heavier.Cause)
	}
	if renamed := expect(sharedtest.Serve(t, "llama", 8, "other"), exit.OK, gate.Reroute); !renamed.Silent {
		t.Error("the requested model is unchanged, so the reroute must be silent")
	}
}
