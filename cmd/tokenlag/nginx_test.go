package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/gate"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// passThrough is how nginx is set up for a stream.
const passThrough = "proxy_http_version 1.1; proxy_buffering off;"

func behindNginx(t *testing.T, upstream, directives string) string {
	t.Helper()
	return testkit.Nginx(t, fmt.Sprintf("%s location / { proxy_pass %s; }", directives, upstream)) + "/v1"
}

func mustExit(t *testing.T, want exit.Code, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := run(t.Context(), args, testkit.Env(nil), &stdout, &stderr); code != want {
		t.Fatalf("%v: exit code %d, want %d:\n%s%s", args, code, want, stderr.String(), stdout.String())
	}
	return stdout.String()
}

// failedCheck returns the comment of a check that must fail, and the probes that failed it.
func failedCheck(t *testing.T, url string) (comment string, failed []probeJSON) {
	t.Helper()
	rows := t.TempDir() + "/rows.jsonl"
	comment, _, _ = strings.Cut(mustExit(t, exit.Failed, "check", "--url", url, "--out", rows, "--format", "markdown"), "<details")
	t.Log(comment)
	var result checkJSON
	testkit.Must(t, json.Unmarshal([]byte(mustExit(t, exit.Failed, "check", "--ledger", rows, "--format", "json")), &result))
	for _, probe := range result.Probes {
		if probe.Verdict == gate.Regression {
			failed = append(failed, probe)
		}
	}
	return comment, failed
}

func TestBufferingByRealNginx(t *testing.T) {
	testkit.RequireRig(t)
	model := testkit.OnLoopback(t.Cleanup)(upstream.New(upstream.Config{TTFT: 100 * time.Millisecond, Gap: 10 * time.Millisecond, Chunks: 40, Jitter: 0.05}))
	streaming := behindNginx(t, model, passThrough)
	t.Chdir(t.TempDir())
	mustExit(t, exit.OK, "init", "--url", streaming, "--model", "simulated")
	mustExit(t, exit.OK, "record")
	mustExit(t, exit.OK, "check")
	for name, directives := range map[string]string{
		"gzip":            "proxy_http_version 1.1; gzip on; gzip_types text/event-stream;",
		"proxy_buffering": "proxy_http_version 1.0; proxy_buffering on;",
	} {
		t.Run(name, func(t *testing.T) {
			comment, failed := failedCheck(t, behindNginx(t, model, directives))
			testkit.WantIn(t, comment, "buffering")
			for _, probe := range failed {
				if probe.Reason != gate.ReasonBuffering || probe.Where != gate.OnPath {
					t.Errorf("%s: reason %q, where %q: %s", probe.Name, probe.Reason, probe.Where, probe.Cause)
				}
			}
		})
	}
}

func TestASlowReplicaBehindRealNginx(t *testing.T) {
	testkit.RequireRig(t)
	usual := upstream.Config{TTFT: 50 * time.Millisecond, Gap: 2 * time.Millisecond, Chunks: 8, Jitter: 0.05}
	slow := usual
	slow.TTFT, slow.Gap = 10*usual.TTFT, 10*usual.Gap
	for _, count := range []int{2, 4} {
		t.Run(fmt.Sprint(count, " replicas"), func(t *testing.T) {
			replicas, servers := make([]*upstream.Server, count), ""
			for i := range replicas {
				replicas[i] = upstream.New(usual)
				servers += "server " + strings.TrimPrefix(testkit.OnLoopback(t.Cleanup)(replicas[i]), "http://") + ";"
			}
			url := testkit.Nginx(t, passThrough+"location / { proxy_pass http://replicas; }", "upstream replicas {"+servers+"}") + "/v1"
			t.Chdir(t.TempDir())
			testkit.WriteFile(t, "tokenlag.toml", fmt.Sprintf("[endpoint]\nurl = %q\nmodel = 'simulated'\n[[probe]]\nname = 'chat'\nprompt = 'Hi'", url))
			mustExit(t, exit.OK, "record")
			mustExit(t, exit.OK, "check")
			for _, replica := range replicas {
				replica.Set(slow)
				mustExit(t, exit.Failed, "check")
				replica.Set(usual)
			}
		})
	}
}

func TestWhereWithRealNginxBeforeLlamaCpp(t *testing.T) {
	original := testkit.Serve(t, "llama", 4, "tiny")
	slowAuth := testkit.OnLoopback(t.Cleanup)(upstream.New(upstream.Config{PathDelay: 150 * time.Millisecond}))
	hop := `auth_request /auth; location = /auth { auth_request off; proxy_pass_request_body off; proxy_set_header Content-Length ""; proxy_pass ` + slowAuth + `/v1/models; }`
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "tokenlag.toml", fmt.Sprintf(`
[endpoint]
url = %q
model = "tiny"
[gate]
min_runs = 12
[[probe]]
name = "short"
prompt = "Explain what a hash table is."
max_tokens = 24
[[probe]]
name = "longer"
prompt_tokens = 30
max_tokens = 8
`, behindNginx(t, original.URL, passThrough)))
	mustExit(t, exit.OK, "record")
	for _, c := range []struct {
		where                       gate.Where
		words, upstream, directives string
	}{
		{gate.OnPath, "lost on the path", original.URL, passThrough + hop},
		{gate.InServer, "lost in the server", testkit.Serve(t, "llama", 8, "tiny").URL, passThrough},
	} {
		t.Run(string(c.where), func(t *testing.T) {
			comment, failed := failedCheck(t, behindNginx(t, c.upstream, c.directives))
			testkit.WantIn(t, comment, c.words)
			for _, probe := range failed {
				if probe.Where != c.where {
					t.Errorf("%s: where is %q: %s %s", probe.Name, probe.Where, probe.Cause, probe.Evidence)
				}
			}
		})
	}
}
