package action

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const acceptLabel = "tokenlag-accept"

var byBase = with{"baseline-ref": "base"}

func TestCommentTellsOfAChangedBaseline(t *testing.T) {
	w := gated(t)
	w.recordBaseline(slow)
	w.onOwnPullRequest()
	w.check(slow).want(exit.OK, "pass")
	testkit.WantIn(t, w.comment(), "This pull request changes the baseline")
}

func TestCommentTellsOfALooserSuite(t *testing.T) {
	const probe = "[[probe]]\nname = \"chat\"\nprompt = \"Hi\"\n"
	const committed = "[gate]\ntolerance = 0.2\non_reroute = \"fail\"\n"
	for own, want := range map[string]string{
		"[gate]\ntolerance = 3\non_reroute = \"fail\"\n" + probe: "loosens `[gate]`: `tolerance` from 0.2 to 3.",
		committed + "drift = 0.5\nalpha = 0.001\nruns = 12\n" + probe: "`drift` from 0.1 to 0.5, " +
			"`alpha` from 0.05 to 0.001, `runs` from 30 to 12",
		"[identity]\nsame_model = [\"m-*\"]\n" + committed + probe: "adds `m-*` to `same_model`",
		probe: "`on_reroute` from fail to warn",
		committed + "[gate.gap]\nfloor = \"5ms\"\n[gate.errors]\nfloor = 0.01\n" + probe: "the `floor` of `gap` and `errors`",
		committed: "removes 1 probe: `chat`",
		"[gate]\ntolerance = 0.1\non_reroute = \"fail\"\n" + probe: "",
	} {
		t.Run(want, func(t *testing.T) {
			w := gated(t)
			w.api.Commit(fakegithub.DefaultBranch, fakegithub.Files{suiteFile: committed + probe})
			testkit.WriteFile(w, suiteFile, own)
			w.onOwnPullRequest()
			w.check(steady).want(exit.OK, "pass")
			if want == "" {
				w.wantNoComment()
			} else {
				testkit.WantIn(t, w.comment(), want)
			}
		})
	}
}

func TestWhatThePullRequestDidNotEditIsNoEdit(t *testing.T) {
	t.Run("line ends", func(t *testing.T) {
		w := gated(t)
		testkit.WriteFile(w, baselineFile, strings.ReplaceAll(testkit.ReadFile(w, baselineFile), "\n", "\r\n"))
		w.onOwnPullRequest()
		w.check(steady).want(exit.OK, "pass")
		w.wantNoComment()
	})
	t.Run("a base that moved after the event", func(t *testing.T) {
		w := gated(t)
		w.onOwnPullRequest()
		w.recordBaseline(steady)
		w.commit(baselineFile)
		w.api.Commit("feature", fakegithub.Files{"main.go": "package main"})
		w.env["GITHUB_SHA"] = w.api.TestMerge(fakegithub.DefaultBranch, "feature")
		w.check(steady).want(exit.OK, "pass")
		w.wantNoComment()
	})
}

func TestBaseJudgesUntilTheLabel(t *testing.T) {
	w := gated(t)
	w.recordBaseline(slow)
	testkit.WriteFile(w, suiteFile, "[gate]\ntolerance = 4\n")
	pull := w.onOwnPullRequest("unrelated")
	w.check(slow, byBase).want(exit.Failed, "regression")
	testkit.WantIn(t, w.comment(), "changes the baseline", "adds `tokenlag.toml`", "loosens `[gate]`", "adds the label `tokenlag-accept`")

	pull.Labels = []string{acceptLabel} // a job that is run again has the old event
	w.check(slow, byBase).want(exit.OK, "pass")
	testkit.WantIn(t, w.comment(), "Resolved", "has accepted that")

	w.onOwnPullRequest(acceptLabel).Labels = nil // only the event has it
	w.check(slow, byBase).want(exit.OK, "pass")
}

func TestAnyRefCanJudge(t *testing.T) {
	w := gated(t)
	w.api.Commit("stable", nil)
	w.recordBaseline(slow)
	w.commit(baselineFile)
	w.onMain("push")
	w.check(slow, byBase).want(exit.OK, "pass")
	w.check(slow, with{"baseline-ref": "stable"}).want(exit.Failed, "regression")
}

func TestBaseIsFoundFromACheckoutInAFolder(t *testing.T) {
	w := gated(t)
	testkit.WriteFile(w, "app/.git/HEAD", "")
	testkit.Must(w, os.Rename(baselineFile, "app/"+baselineFile))
	w.onOwnPullRequest()
	w.check(slow, byBase, with{"baseline": w.env["GITHUB_WORKSPACE"] + "/app/" + baselineFile}).want(exit.Failed, "regression")
	testkit.WantNotIn(t, w.comment(), "This pull request")
}

func TestAnUnreadableBaseNeverFallsBackToThePullRequest(t *testing.T) {
	w := gated(t)
	w.recordBaseline(slow)
	w.onOwnPullRequest()
	w.api.Faults = []fakegithub.Fault{{Match: "/contents/", Times: 99, Status: http.StatusForbidden}}
	w.check(slow, byBase).want(exit.Inconclusive, "inconclusive")
}

func TestMergeQueue(t *testing.T) {
	w := gated(t)
	w.recordBaseline(slow)
	pull := w.api.AddIssue(fakegithub.Issue{Head: "feature", Base: fakegithub.DefaultBranch})
	const ref = "refs/heads/gh-readonly-queue/main/pr-1-0a1b"
	w.on("merge_group", ref,
		object{"merge_group": object{"base_sha": w.api.Branches["main"], "base_ref": "refs/heads/main", "head_ref": ref}})

	w.check(slow).want(exit.OK, "pass")
	testkit.WantIn(t, w.check(slow, byBase).want(exit.Failed, "regression").summary, "Regression")
	pull.Labels = []string{acceptLabel}
	w.check(slow, byBase).want(exit.OK, "pass")
	w.wantNoComment()
}

func TestThePullRequestsSuiteDoesNotChooseWhereTheKeyGoes(t *testing.T) {
	const target = "pull_request_target"
	tests := map[string]struct {
		event, ref            string
		labels                []string
		first                 bool
		keepsURL, keepsPrompt bool
		// reached is the only endpoint that gets requests.
		reached, wantComment string
	}{
		"base, another address": {event: "pull_request", ref: "base", keepsPrompt: true, reached: "base", wantComment: "changes `url`"},
		"base, another prompt":  {event: "pull_request", ref: "base", keepsURL: true, reached: "base", wantComment: "changes `prompt.txt`"},
		// The key is not meant for the new address, nor the new prompt for the old one.
		"base, both":              {event: "pull_request", ref: "base", wantComment: "nothing was sent"},
		"the first pull request":  {event: "pull_request", ref: "base", first: true, wantComment: "adds the label"},
		"the first one, labelled": {event: "pull_request", ref: "base", labels: []string{acceptLabel}, first: true, reached: "own"},
		"target":                  {event: target, reached: "base", wantComment: "always the base branch's"},
		"target, labelled":        {event: target, ref: "base", labels: []string{acceptLabel}, reached: "base"},
		"target, the first":       {event: target, first: true, wantComment: "the base branch has no `tokenlag.toml`"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := newWorkflow(t)
			trusted, own := upstream.New(upstream.Config{Key: apiKey}), upstream.New(upstream.Config{})
			if !test.first {
				w.writeSuite(w.endpoint(trusted))
				w.commit(suiteFile, "prompt.txt")
			}
			if !test.keepsURL {
				w.writeSuite(w.endpoint(own))
			}
			if !test.keepsPrompt {
				testkit.WriteFile(w, "prompt.txt", "Say something else.")
			}
			w.onPullRequest(test.event, fakegithub.Repository, test.labels...)

			code, verdict := exit.Inconclusive, "inconclusive"
			if test.keepsURL {
				code, verdict = exit.OK, "pass" // The new prompt is timed beside the old one, which needs no baseline.
			}
			w.step(with{"api-key": apiKey, "baseline-ref": test.ref}).want(code, verdict)
			if (own.Requests() > 0) != (test.reached == "own") || (trusted.Requests() > 0) != (test.reached == "base") {
				t.Errorf("%d requests went to the pull request's endpoint, %d to the base's", own.Requests(), trusted.Requests())
			}
			testkit.WantIn(t, w.comment(), test.wantComment)
		})
	}
}

func TestAFileThatTheBasesSuiteNamesComesFromTheBase(t *testing.T) {
	w := newWorkflow(t)
	inFolder := with{"suite": "ci/suite.toml", "api-key": apiKey, "mode": "probe"}
	testkit.WriteFile(w, "ci/suite.toml",
		strings.Replace(keyedSuite(w.endpoint(upstream.New(upstream.Config{}))), "prompt.txt", "../prompts/a.txt", 1))
	testkit.WriteFile(w, "prompts/a.txt", "As committed.")
	w.commit("ci/suite.toml", "prompts/a.txt")
	committed := w.rows(w.step(inFolder).want(exit.OK, "measured"))[0].PromptSHA

	testkit.WriteFile(w, "prompts/a.txt", "As edited.")
	w.onOwnPullRequest()
	inFolder["baseline-ref"] = "base"
	if sent := w.rows(w.step(inFolder).want(exit.OK, "measured"))[0].PromptSHA; sent != committed {
		t.Errorf("the prompt's hash is %s, and the base's %s", sent, committed)
	}
}
