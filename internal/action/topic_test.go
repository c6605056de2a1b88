package action

import (
	"maps"
	"testing"

	"github.com/tokenlag/tokenlag/internal/action/github"
	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
)

func TestAnotherStepsPassesLeaveTheIssueAlone(t *testing.T) {
	both := []string{"chat", "tools"}
	for name, other := range map[string]struct{ inputs, env with }{
		"probes":   {inputs: with{"probes": "tools"}},
		"model":    {inputs: with{"model": "model"}},
		"url":      {inputs: with{"url": "http://127.0.0.1/v1"}},
		"baseline": {inputs: with{"baseline": "other.json"}},
		"matrix":   {inputs: with{"matrix": `{"region": "eu"}`}},
		"step":     {env: with{"GITHUB_ACTION": "second"}},
		"job":      {env: with{"GITHUB_JOB": "second"}},
		"workflow": {env: with{"GITHUB_WORKFLOW": "second"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := gated(t, both...)
			testkit.WriteFile(w, "other.json", testkit.ReadFile(w, baselineFile))
			w.night(round{probes: both, ttft: 500}).want(exit.Failed, "regression")
			before := w.onlyIssue().Body
			maps.Copy(w.env, other.env)
			w.night(round{probes: both}, other.inputs).want(exit.OK, "pass")
			if w.onlyIssue().Body != before {
				t.Errorf("the issue now says:\n%s", w.onlyIssue().Body)
			}
		})
	}
}

func TestAPullRequestKeepsItsCommentWhenItsPreviewMoves(t *testing.T) {
	both := []string{"chat", "tools"}
	w := gated(t, both...)
	w.onOwnPullRequest()
	w.check(round{probes: both, ttft: 500}, with{"url": "http://127.0.0.1/first", "probes": "chat, tools"})
	w.check(round{probes: both}, with{"url": "http://127.0.0.1/second", "probes": "tools,chat"})
	testkit.WantIn(t, w.comment(), "Resolved.")
}

func TestTheIssueOfAnEarlierReleaseIsTakenOver(t *testing.T) {
	w := gated(t)
	client, err := github.New(w.api.URL, fakegithub.Repository, fakegithub.Token)
	testkit.Must(t, err)
	topic := github.Topic{Name: suiteFile + "\n" + hostedTag}
	testkit.Must(t, client.ReportTrouble(t.Context(), topic, "Slow", func(string, bool) string { return "Slow" }))
	w.night(steady)
	testkit.WantIn(t, w.onlyIssue().Body, "Passes so far: 1")
}
