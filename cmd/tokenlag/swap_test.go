package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/identity"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// The tolerance keeps a busy machine's timings out of these verdicts.
const fingerprintSuite = `
[gate]
runs = 10
tolerance = 4.9
[identity]
fingerprint = true
[[probe]]
name = "short"
prompt = "Hello"
max_tokens = 4
`

// A fingerprinted is a folder with that suite and a baseline.
type fingerprinted struct{ folder string }

func recordFingerprint(t *testing.T, address string) fingerprinted {
	t.Helper()
	f := fingerprinted{t.TempDir()}
	testkit.WriteFile(t, f.folder+"/suite.toml", fingerprintSuite)
	f.run(t, "record", address)
	return f
}

func (f fingerprinted) run(t *testing.T, command, address string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	args := []string{command, "--url", address, "--model", "tiny", "--suite", f.folder + "/suite.toml", "--baseline", f.folder + "/baseline.json", "--format", "json"}
	if run(t.Context(), args, testkit.Env(nil), &stdout, &stderr) == exit.Inconclusive {
		t.Fatalf("%s could not finish:\n%s%s", command, stdout.String(), stderr.String())
	}
	return stdout.String()
}

// expect checks the server, and wants those signs compared and those changed.
func (f fingerprinted) expect(t *testing.T, address string, checked []identity.Sign, changed ...identity.Sign) {
	t.Helper()
	var result checkJSON
	testkit.Must(t, json.Unmarshal([]byte(f.run(t, "check", address)), &result))
	probe := result.Probes[0]
	swap := cmp.Or(probe.Swap, new(identity.Swap))
	if !slices.Equal(probe.IdentityChecked, checked) || (probe.Swap == nil) != (len(changed) == 0) ||
		slices.ContainsFunc(changed, func(sign identity.Sign) bool { return !slices.Contains(swap.Signs, sign) }) {
		t.Errorf("checked %v and found %v changed, want %v and %v", probe.IdentityChecked, swap.Signs, checked, changed)
	}
	if probe.Swap != nil {
		t.Logf("%s\n%s", result.Headline, probe.Cause)
		if probe.Verdict == gate.Pass || probe.Recordable || !probe.Silent || !swap.Confirmed || probe.ReroutedShare > 0 {
			t.Errorf("a swap gave %+v", probe)
		}
	}
}

func hidingModels(t *testing.T, server testkit.Server) string {
	forward := testkit.Proxy(server.URL, &http.Transport{DisableKeepAlives: true}) // llama.cpp hangs up after a stream without saying so.
	routes := http.NewServeMux()
	routes.Handle("POST /v1/chat/completions", forward)
	proxy := httptest.NewServer(routes)
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// turnFlashAttentionOn puts a wrapper before llama-server, whose later flags win.
func turnFlashAttentionOn(t *testing.T) {
	cache, err := os.UserCacheDir()
	testkit.Must(t, err)
	installed, _ := exec.LookPath("llama-server")
	wrapper := filepath.Join(t.TempDir(), "llama-server")
	script := fmt.Sprintf("#!/bin/sh\nexec %q \"$@\" --flash-attn on --cache-type-k f16 --cache-type-v f16\n", cmp.Or(installed, cache+"/tokenlag-rig/llama/bin/llama-server"))
	testkit.Must(t, os.WriteFile(wrapper, []byte(script), 0o700))
	t.Setenv("PATH", filepath.Dir(wrapper)+string(os.PathListSeparator)+os.Getenv("PATH"))
}

var (
	allSigns      = []identity.Sign{identity.SignListed, identity.SignTokenizer, identity.SignLogprobs}
	unlistedSigns = allSigns[1:]
)

func TestSwapsOnRealLlamaCpp(t *testing.T) {
	original := testkit.Serve(t, "llama", 4, "tiny")
	direct, hidden := recordFingerprint(t, original.URL), recordFingerprint(t, hidingModels(t, original))
	original.Stop()
	for _, other := range []struct {
		quantization string
		layers       int
	}{{"Q8_0", 4}, {"Q4_0", 4}, {"", 2}, {"", 8}} {
		t.Run(fmt.Sprint(other), func(t *testing.T) {
			t.Setenv("QUANT", other.quantization)
			server := testkit.Serve(t, "llama", other.layers, "tiny")
			direct.expect(t, server.URL, allSigns, identity.SignListed, identity.SignLogprobs)
			hidden.expect(t, hidingModels(t, server), unlistedSigns, identity.SignLogprobs)
		})
	}
	unchanged := func(t *testing.T) {
		server := testkit.Serve(t, "llama", 4, "tiny")
		direct.expect(t, server.URL, allSigns)
		hidden.expect(t, hidingModels(t, server), unlistedSigns)
	}
	for range 20 {
		t.Run("restarted", unchanged)
	}
	t.Run("flash attention", func(t *testing.T) {
		t.Setenv("QUANT", "Q4_0")
		quantized := recordFingerprint(t, testkit.Serve(t, "llama", 4, "tiny").URL)
		turnFlashAttentionOn(t)
		// On these weights it moves the logprobs as far as Q8_0 does, so only the list tells the two apart.
		quantized.expect(t, testkit.Serve(t, "llama", 4, "tiny").URL, allSigns)
		t.Setenv("QUANT", "")
		unchanged(t)
	})
}

func TestSwapsOnRealOllama(t *testing.T) {
	original, halved := testkit.Serve(t, "ollama", 4, "tiny"), testkit.Serve(t, "ollama", 2, "tiny")
	for _, route := range []string{"/api/chat", "/v1"} {
		recorded := recordFingerprint(t, original.URL+route)
		recorded.expect(t, original.URL+route, allSigns)
		recorded.expect(t, halved.URL+route, allSigns, identity.SignListed, identity.SignLogprobs)
	}
}
