package action

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const previewSuite = "[endpoint]\nurl = 'http://127.0.0.1:{{port}}/v1'\nmodel = 'm'\n[serve]\nstart = 'exit 1'\n[gate]\nruns = 12\n"

// A preview is a slower deployment of the branch feature.
type preview struct {
	*workflow
	pull   *fakegithub.Issue
	origin string
	inputs with
	// headers joins the values of X-Extra that the deployment was sent.
	headers *strings.Builder
}

func withPreview(t *testing.T, test func(*testing.T, preview)) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		w := timedWorkflow(t, network)
		testkit.WriteFile(t, suiteFile, previewSuite)
		w.commit(suiteFile)
		w.api.Commit("feature", fakegithub.Files{"app.js": "slower"})
		p := preview{workflow: w, pull: w.api.AddIssue(fakegithub.Issue{Head: "feature", Base: "main"}), headers: new(strings.Builder)}
		w.api.AddIssue(fakegithub.Issue{Head: "other", Base: "main"})
		deployed := upstream.New(upstream.Config{Chunks: 1, TTFT: slower})
		p.origin = w.serve(http.HandlerFunc(func(writer http.ResponseWriter, r *http.Request) {
			if extra := r.Header.Get("X-Extra"); extra != "" {
				p.headers.WriteString(extra)
			}
			deployed.ServeHTTP(writer, r)
		}))
		p.inputs = with{"against": w.endpoint(upstream.New(upstream.Config{Chunks: 1, TTFT: usual}))}
		test(t, p)
	})
}

func (p preview) deploy(state, address string) finished {
	p.on("deployment_status", "", object{
		"deployment":        object{"sha": p.api.Branches["feature"], "environment": "Preview"},
		"deployment_status": object{"state": state, "environment_url": address},
		"repository":        object{"default_branch": fakegithub.DefaultBranch},
	})
	return p.step(p.inputs)
}

func TestAPreviewIsComparedWithAgainstInItsPullRequest(t *testing.T) {
	withPreview(t, func(t *testing.T, p preview) {
		p.deploy("pending", "").want(exit.OK, "skipped")
		p.wantNoComment()

		p.deploy("success", p.origin+"/").want(exit.Failed, "regression")
		testkit.WantIn(t, p.comment(), "the label `tokenlag-accept`", p.api.Branches["feature"][:12])
		if got := p.api.Comments[0].Issue; got != p.pull.Number {
			t.Errorf("the comment is on number %d", got)
		}

		p.pull.Labels = []string{"tokenlag-accept"}
		p.deploy("success", p.origin).want(exit.OK, "pass")
		testkit.WantIn(t, p.comment(), "Accepted slowdown")
		testkit.WantNotIn(t, p.comment(), "new request", "What changed")

		p.deploy("failure", "").want(exit.Inconclusive, "inconclusive")
		testkit.WantIn(t, p.comment(), "deployment failed")
		p.deploy("success", "").want(exit.Inconclusive, "inconclusive")
		testkit.WantIn(t, p.comment(), "`url` input")
	})
}

func TestAPreviewThatNoOwnPullRequestVouchesForChoosesNoSuite(t *testing.T) {
	for name, change := range map[string]func(*fakegithub.Issue){
		"a fork's":  func(pull *fakegithub.Issue) { pull.Fork = "visitor/app" },
		"not open":  func(pull *fakegithub.Issue) { pull.Closed = true },
		"one's own": func(*fakegithub.Issue) {},
	} {
		t.Run(name, func(t *testing.T) {
			withPreview(t, func(t *testing.T, p preview) {
				change(p.pull)
				testkit.WriteFile(t, suiteFile, strings.Replace(previewSuite, "[serve]", "headers = { X-Extra = 'mine' }\n[serve]", 1))
				p.deploy("success", p.origin).want(exit.Failed, "regression")
				if used := p.headers.Len() > 0; used != (name == "one's own") {
					t.Errorf("the checkout's suite was used: %v", used)
				}
				if commented := len(p.api.Comments) > 0; commented == p.pull.Closed {
					t.Errorf("there are %d comments", len(p.api.Comments))
				}
			})
		})
	}
}

func TestAPreviewTakesTheRouteOfAgainst(t *testing.T) {
	for deployment, want := range map[string]string{
		"https://pr-7.example.com":           "https://pr-7.example.com/api/chat?v=2",
		"https://example.com/pr-7/?bypass=1": "https://example.com/pr-7/api/chat?bypass=1&v=2",
	} {
		if got, err := previewURL(deployment, "https://example.com/api/chat?v=2"); got != want || err != nil {
			t.Errorf("%s gives %s, %v", deployment, got, err)
		}
	}
}
