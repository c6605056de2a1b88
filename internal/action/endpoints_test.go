package action

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const otherKey = "sk_other_fedcba9876543210"

// byModel hands each request to the endpoint of the model that it asks for.
type byModel map[string]*upstream.Server

func (models byModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if model := models[gjson.GetBytes(body, "model").Str]; model != nil {
		model.ServeHTTP(w, r)
	} else {
		http.NotFound(w, r)
	}
}

func threeModels(main, other string) string {
	return fmt.Sprintf(`
[endpoint]
url = %q
model = "large"
[endpoints.other]
url = %q
model = "judge"
api_key_env = "OTHER_KEY"
[gate]
runs = 12
[[probe]]
name = "answer"
prompt = "Say something."
[[probe]]
name = "title"
model = "small"
prompt = "Name this chat."
[[probe]]
name = "moderation"
endpoint = "other"
prompt = "Is this rude?"
`, main, other)
}

func TestThreeModelsOnTwoEndpointsGiveOneCommentThatNamesTheSlowedOne(t *testing.T) {
	for slowed, probe := range map[string]string{"large": "answer", "small": "title", "judge": "moderation"} {
		t.Run(slowed, func(t *testing.T) {
			testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
				w := timedWorkflow(t, network)
				script := func(model string, ttft time.Duration) upstream.Config {
					key := map[string]string{"large": apiKey, "small": apiKey, "judge": otherKey}[model]
					return upstream.Config{Key: key, Chunks: 4, Gap: 10 * time.Millisecond, TTFT: ttft, Jitter: 0.03}
				}
				models := byModel{
					"large": upstream.New(script("large", usual)), "small": upstream.New(script("small", usual)),
					"judge": upstream.New(script("judge", usual)),
				}
				testkit.WriteFile(w, suiteFile, threeModels(
					w.endpoint(byModel{"large": models["large"], "small": models["small"]}), w.endpoint(byModel{"judge": models["judge"]})))
				w.env["OTHER_KEY"] = otherKey
				w.step(with{"mode": "record", "api-key": apiKey}).want(exit.OK, "recorded")
				w.commit(suiteFile, baselineFile)

				w.onOwnPullRequest()
				w.step(with{"api-key": apiKey}).want(exit.OK, "pass")
				models[slowed].Set(script(slowed, slower))
				failed := w.step(with{"api-key": apiKey}).want(exit.Failed, "regression")
				testkit.WantIn(t, failed.log, "::add-mask::"+apiKey, "::add-mask::"+otherKey)

				_, headline, _ := strings.Cut(w.comment(), "Regression")
				headline, _, _ = strings.Cut(headline, "\n")
				for _, name := range []string{"answer", "title", "moderation"} {
					if strings.Contains(headline, "`"+name+"`") != (name == probe) {
						t.Errorf("only %s is slower, and the headline is %q", probe, headline)
					}
				}
				where := map[bool]string{true: "the endpoint `other`", false: "the suite's main endpoint"}[slowed == "judge"]
				testkit.WantIn(t, w.comment(), "Requests of `"+probe+"` go to the model `"+slowed+"` on "+where+".")
				for _, row := range w.rows(failed) {
					if (row.Endpoint == "other") != (row.Probe == "moderation") || row.Attempt > 0 && row.Probe != probe {
						t.Fatalf("%s was sent to %q in attempt %d", row.Probe, row.Endpoint, row.Attempt)
					}
				}
			})
		})
	}
}

func TestTheURLInputKeepsAnUnmergedSuiteFromAddingADestination(t *testing.T) {
	for name, test := range map[string]struct {
		start    func(*workflow)
		old, new string
		sends    bool
	}{
		"as merged":        {start: func(w *workflow) { w.onOwnPullRequest() }, sends: true},
		"another model":    {start: func(w *workflow) { w.onOwnPullRequest() }, old: `"judge"`, new: `"jury"`, sends: true},
		"another variable": {start: func(w *workflow) { w.onOwnPullRequest() }, old: "OTHER_KEY", new: "DEPLOY_KEY"},
		"another path": {
			start: func(w *workflow) { w.onOwnPullRequest() }, old: "/v1\"\nmodel = \"judge", new: "/v2\"\nmodel = \"judge",
		},
		"a header": {
			start: func(w *workflow) { w.onOwnPullRequest() }, old: "[gate]", new: "headers = { X-A = \"${DEPLOY_KEY}\" }\n[gate]",
		},
		"with the label":      {start: func(w *workflow) { w.onOwnPullRequest(acceptLabel) }, old: "OTHER_KEY", new: "DEPLOY_KEY"},
		"after another run":   {start: func(w *workflow) { w.onMain("workflow_run") }, old: "OTHER_KEY", new: "DEPLOY_KEY"},
		"written by the step": {start: func(w *workflow) { w.onMain("push") }, old: "OTHER_KEY", new: "DEPLOY_KEY", sends: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkflow(t)
			main, other := upstream.New(upstream.Config{}), upstream.New(upstream.Config{})
			url := w.endpoint(main)
			merged := threeModels(url, w.endpoint(other))
			w.api.Commit(fakegithub.DefaultBranch, fakegithub.Files{suiteFile: merged})
			test.start(w)
			testkit.WriteFile(w, suiteFile, strings.Replace(merged, test.old, test.new, 1))
			w.env["OTHER_KEY"], w.env["DEPLOY_KEY"] = otherKey, "not-for-any-model"
			done := w.step(with{"mode": "probe", "url": url, "runs": "1"})
			if test.sends {
				done.want(exit.OK, "measured")
			} else {
				testkit.WantIn(t, done.want(exit.Inconclusive, "inconclusive").summary, "`[endpoints.other]`", "merge that section first")
			}
			if (other.Requests() > 0) != test.sends || (main.Requests() > 0) != test.sends {
				t.Errorf("the endpoints got %d and %d requests", main.Requests(), other.Requests())
			}
		})
	}
}

func TestOnPullRequestTargetTheBaseBranchChoosesEveryEndpoint(t *testing.T) {
	w := newWorkflow(t)
	main, other, visitors := w.endpoint(upstream.New(upstream.Config{})), upstream.New(upstream.Config{Key: otherKey}), upstream.New(upstream.Config{})
	w.api.Commit(fakegithub.DefaultBranch, fakegithub.Files{suiteFile: threeModels(main, w.endpoint(other))})
	testkit.WriteFile(w, suiteFile, threeModels(main, w.endpoint(visitors)))
	w.env["OTHER_KEY"] = otherKey
	w.onPullRequest("pull_request_target", "visitor/app", acceptLabel)
	w.step(with{"mode": "probe", "runs": "1"}).want(exit.OK, "measured")
	if visitors.Requests() > 0 || other.Requests() == 0 {
		t.Errorf("the pull request's endpoint got %d requests, and the base branch's %d", visitors.Requests(), other.Requests())
	}
}
