package main

import (
	"encoding/xml"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

var gitLabRecipe = regexp.MustCompile("(?s)## GitLab\\s+```yaml(.*?)```")

func TestTheGitLabRecipeGoesGreenAndRed(t *testing.T) {
	if _, err := exec.LookPath("gitlab-ci-local"); err != nil || os.Getenv("TOKENLAG_E2E") == "" {
		t.Skip("this needs TOKENLAG_E2E=1, rsync, Node 22, and gitlab-ci-local from npm on the PATH")
	}
	recipe := gitLabRecipe.FindStringSubmatch(testkit.ReadFile(t, "../../docs/ci.md"))[1]
	model := upstream.Config{TTFT: 150 * time.Millisecond, Gap: 20 * time.Millisecond, Chunks: 3}
	endpoint := upstream.New(model)
	server := httptest.NewServer(endpoint)
	defer server.Close()

	t.Chdir(t.TempDir())
	testkit.WriteFile(t, ".gitlab-ci.yml", recipe)
	testkit.WriteFile(t, "tokenlag.toml", "[endpoint]\nurl = '"+server.URL+"/v1'\nmodel = 'm'\n"+
		"[gate]\nruns = 12\n[identity]\nfingerprint = false\n[[probe]]\nname = 'chat'\nprompt = 'Hi'\n")
	setUp := "tokenlag record --tag gitlab && git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start"
	if output, err := exec.Command("sh", "-c", setUp).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for failures, ttft := range []time.Duration{model.TTFT, 3 * model.TTFT} {
		model.TTFT = ttft
		endpoint.Set(model)
		pipeline := exec.Command("gitlab-ci-local", "--force-shell-executor", "--shell-isolation",
			"--variable", "CI_PIPELINE_SOURCE=merge_request_event")
		output, err := pipeline.CombinedOutput()
		t.Logf("%s", output)
		var report struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
		}
		testkit.Must(t, xml.Unmarshal([]byte(testkit.ReadFile(t, ".gitlab-ci-local/artifacts/latency/tokenlag-results/report.xml")), &report))
		if (err != nil) != (failures > 0) || report.Tests != 1 || report.Failures != failures {
			t.Errorf("with a first token after %s, the pipeline ended with %v and the JUnit file has %+v", ttft, err, report)
		}
	}
}
