package action

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const usual, slower = 100 * time.Millisecond, 200 * time.Millisecond

func TestRecordThenCatchARegression(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		w := timedWorkflow(t, network)
		endpoint := upstream.New(upstream.Config{Key: apiKey, Chunks: 1, TTFT: usual})
		w.writeSuite(w.endpoint(endpoint))
		w.env["CHAT_URL"], w.env["MODEL_ID"], w.env["TAG"], w.env["API_KEY"] = "ignored", "ignored", "v1.2.3", apiKey
		w.step(with{"mode": "record"}).want(exit.OK, "recorded")

		w.onOwnPullRequest()
		endpoint.Set(upstream.Config{Key: apiKey, Chunks: 1, TTFT: slower})
		failed := w.step(with{}).want(exit.Failed, "regression")
		testkit.WantIn(t, w.comment(), "Regression", "`github-ubuntu`")
		if rows := w.rows(failed); len(rows) != 22 || rows[0].Tag != hostedTag {
			t.Errorf("the ledger has %d rows tagged %q, want both attempts", len(rows), rows[0].Tag)
		}

		testkit.WriteFile(w, "prompt.txt", "Say something else.")
		testkit.WantIn(t, w.step(with{"mode": "record"}).want(exit.Inconclusive, "inconclusive").summary, "`reset: true`")
	})
}

func TestAgainstNeedsNoSuiteOrBaseline(t *testing.T) {
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		w := timedWorkflow(t, network)
		w.step(with{
			"url": w.endpoint(upstream.New(upstream.Config{Key: apiKey, Chunks: 1, TTFT: slower})), "api-key": apiKey, "model": "model", "runs": "12",
			"against":         w.endpoint(upstream.New(upstream.Config{Key: "key-of-the-base", Chunks: 1, TTFT: usual})),
			"against-api-key": "key-of-the-base",
		}).want(exit.Failed, "regression")
	})
}

func TestTheEnvironmentNamesNoEndpoint(t *testing.T) {
	w := newWorkflow(t)
	endpoint := upstream.New(upstream.Config{})
	w.env["CHAT_URL"], w.env["MODEL_ID"] = w.endpoint(endpoint), "model"
	testkit.WantIn(t, w.step(with{}).want(exit.Inconclusive, "inconclusive").summary, "`url` and `model` inputs")
	if endpoint.Requests() > 0 {
		t.Error("CHAT_URL was probed")
	}
}

func TestAMissingKeySkipsOnlyWhereGitHubWithholdsIt(t *testing.T) {
	fork := func(w *workflow) { w.onPullRequest("pull_request", "visitor/app") }
	tests := map[string]struct {
		start func(*workflow)
		skips bool
	}{
		"a fork": {fork, true},
		"Dependabot": {func(w *workflow) {
			w.onOwnPullRequest()
			w.env["GITHUB_ACTOR"] = "dependabot[bot]"
		}, true},
		"an own branch":       {func(w *workflow) { w.onOwnPullRequest() }, false},
		"a fork with secrets": {func(w *workflow) { w.onPullRequest("pull_request_target", "visitor/app") }, false},
		"a push":              {func(w *workflow) { w.onMain("push") }, false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := newWorkflow(t)
			endpoint := upstream.New(upstream.Config{Key: apiKey})
			w.writeSuite(w.endpoint(endpoint))
			w.commit(suiteFile, "prompt.txt")
			test.start(w)
			done := w.step(with{"api-key": ""})
			if test.skips {
				testkit.WantIn(t, done.want(exit.OK, "skipped").annotations("notice"), "Skipped")
				w.wantNoComment()
			} else {
				testkit.WantIn(t, done.want(exit.Inconclusive, "inconclusive").summary, "API key is missing", "`api-key`")
			}
			if endpoint.Requests() > 0 {
				t.Error("a request was sent without the key")
			}
		})
	}
}

func TestAForkWithoutASuiteIsSkippedWhenTheEndpointWantsAKey(t *testing.T) {
	w := newWorkflow(t)
	w.api.Permissions = map[string]string{"contents": "read", "pull-requests": "read"}
	w.onPullRequest("pull_request", "visitor/app")
	inputs := with{"url": w.endpoint(upstream.New(upstream.Config{Key: apiKey})), "model": "model"}
	w.step(inputs).want(exit.OK, "skipped")
	inputs["api-key"] = "a-wrong-key"
	w.step(inputs).want(exit.Inconclusive, "inconclusive")
}

func TestLocalhostIsExplainedInTheContainerOnly(t *testing.T) {
	w := newWorkflow(t)
	w.onPullRequest("pull_request", fakegithub.Repository)
	stopped := httptest.NewServer(nil)
	stopped.Close()
	inputs := with{"url": stopped.URL, "model": "model"}
	w.step(inputs).want(exit.Inconclusive, "inconclusive")
	testkit.WantIn(t, w.comment(), "the action's own container", "`/runner`")

	w.env["TOKENLAG_ON_RUNNER"] = "true"
	w.step(inputs).want(exit.Inconclusive, "inconclusive")
	testkit.WantNotIn(t, w.comment(), "container")
}
