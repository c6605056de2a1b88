package action

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

const (
	systemFile = "system.md"
	otherProbe = "[[probe]]\nname = 'other'\nprompt = 'Hello'\n"
)

var (
	oldSystem  = strings.Repeat("Answer as a CAREFUL clerk would. ", 4)
	newWording = strings.Repeat("Reply like a PATIENT agent does. ", 4)
	longSystem = strings.Repeat(newWording, 10)
	byTokens   = upstream.Config{Key: apiKey, TTFT: 40 * time.Millisecond, PerPromptToken: time.Millisecond, Chunks: 2, Jitter: 0.03}
)

// An app is a repository whose suite reads its system prompt, with a baseline on the default branch.
type app struct {
	*workflow
	model *listener
	suite string
}

func appSuite(url, more string) string {
	return fmt.Sprintf("[endpoint]\nurl = %q\nmodel = 'model'\napi_key_env = 'API_KEY'\n[gate]\nruns = 12\non_change = 'compare'\n"+
		"[[probe]]\nname = 'chat'\nsystem_file = %q\nprompt = 'Hi'\nmax_tokens = 8\n%s", url, systemFile, more)
}

func (w *workflow) startApp(suiteText string) {
	w.Helper()
	w.env["API_KEY"] = apiKey
	testkit.WriteFile(w, suiteFile, suiteText)
	testkit.WriteFile(w, systemFile, oldSystem)
	w.step(with{"mode": "record"}).want(exit.OK, "recorded")
	w.commit(suiteFile, systemFile, baselineFile)
}

func withApp(t *testing.T, moreProbes string, test func(*testing.T, app)) {
	t.Helper()
	testkit.OnFakeClock(t, func(t *testing.T, network *testkit.Network) {
		a := app{workflow: timedWorkflow(t, network), model: &listener{Server: upstream.New(byTokens)}}
		a.suite = appSuite(a.endpoint(a.model), moreProbes)
		a.startApp(a.suite)
		a.model.take()
		test(t, a)
	})
}

func (a app) editSuite(pairs ...string) {
	testkit.WriteFile(a, suiteFile, strings.NewReplacer(pairs...).Replace(a.suite))
}

func (a app) slowDown() {
	slower := byTokens
	slower.TTFT *= 5
	a.model.Set(slower)
}

func TestALongerPromptFailsInOneCommentAndARewordingPasses(t *testing.T) {
	withApp(t, otherProbe, func(t *testing.T, a app) {
		a.onOwnPullRequest()
		a.step(with{}).want(exit.OK, "pass")
		a.wantNoComment()

		testkit.WriteFile(t, systemFile, longSystem)
		failed := a.step(with{}).want(exit.Failed, "regression")
		testkit.WantIn(t, a.comment(), "Regression in `chat`", "system prompt", "43 → 340", acceptLabel)
		testkit.WantNotIn(t, a.comment()+failed.log, "CAREFUL", "PATIENT", "--reset")
		for _, row := range a.rows(failed) {
			if (row.Arm != "") != (row.Probe == "chat") {
				t.Fatalf("%s was sent on the arm %q", row.Probe, row.Arm)
			}
		}
		// A later job judges the same rows alike.
		a.step(with{"ledger": failed.outputs["ledger"]}).want(exit.Failed, "regression")

		testkit.WriteFile(t, systemFile, newWording)
		a.step(with{}).want(exit.OK, "pass")
		testkit.WantIn(t, a.comment(), "Resolved", "system prompt")
	})
}

func TestTheLabelAcceptsOnlyTheSlowdownOfTheEdit(t *testing.T) {
	withApp(t, otherProbe, func(t *testing.T, a app) {
		pull := a.onOwnPullRequest()
		testkit.WriteFile(t, systemFile, longSystem)
		pull.Labels = []string{acceptLabel} // A job that is run again gets the event as it was.
		a.step(with{}).want(exit.OK, "pass")
		testkit.WantIn(t, a.comment(), "Accepted slowdown in `chat`", "43 → 340")

		a.slowDown()
		a.step(with{}).want(exit.Failed, "regression")
		testkit.WantIn(t, a.comment(), "Regression in `other`", "The old request of `chat` is itself slower than its baseline")

		a.model.Set(byTokens)
		testkit.WriteFile(t, suiteFile, a.suite+"[[limit]]\nmetric = 'ttft'\nmax = '200ms'")
		a.step(with{}).want(exit.Failed, "regression")
	})
}

func TestAnotherModelIsComparedAndIsNoReroute(t *testing.T) {
	withApp(t, "", func(t *testing.T, a app) {
		a.onOwnPullRequest()
		a.editSuite("'model'", "'larger'")
		a.step(with{"on-reroute": "fail"}).want(exit.OK, "pass")
		testkit.WantIn(t, a.comment(), "model `model` → `larger`")
		testkit.WantIn(t, a.model.take(), `"model":"model"`, `"model":"larger"`)
	})
}

func TestTheSuiteThatIsNotInChargeNeverChoosesWhereAKeyGoes(t *testing.T) {
	withApp(t, "", func(t *testing.T, a app) {
		elsewhere := &listener{Server: upstream.New(byTokens)}
		moved := appSuite(a.endpoint(elsewhere), "") +
			fmt.Sprintf("[endpoints.x]\nurl = %q\napi_key_env = 'API_KEY'\n", a.endpoint(elsewhere)) +
			"[[probe]]\nname = 'new'\nprompt = 'Hi'\nendpoint = 'x'\nmodel = 'model'"
		testkit.WriteFile(t, suiteFile, moved)
		testkit.WriteFile(t, systemFile, longSystem)
		wantSilence := func(who string, l *listener) {
			t.Helper()
			if heard := l.take(); heard != "" {
				t.Errorf("%s was sent:\n%.300s", who, heard)
			}
		}

		a.onOwnPullRequest()
		a.step(with{"baseline-ref": "base"}).want(exit.Inconclusive, "inconclusive")
		wantSilence("the base branch's endpoint", a.model)
		wantSilence("the pull request's endpoint", elsewhere)
		testkit.WantIn(t, a.comment(), "may not go to", acceptLabel)

		testkit.WriteFile(t, systemFile, oldSystem)
		a.step(with{"baseline-ref": "base"}).want(exit.Inconclusive, "inconclusive")
		wantSilence("the pull request's endpoint", elsewhere)
		testkit.WantIn(t, a.comment(), "Nothing was sent for `new`", "`chat` moves to", acceptLabel)

		a.api.Branches["feedfacefeedfacefeedface"] = a.api.Commit("feature", fakegithub.Files{suiteFile: moved, systemFile: longSystem})
		a.onPullRequest("pull_request_target", "visitor/app")
		a.step(with{}).want(exit.Inconclusive, "inconclusive")
		a.onPullRequest("pull_request_target", "visitor/app", acceptLabel)
		done := a.step(with{}).want(exit.OK, "pass")
		wantSilence("the fork's endpoint", elsewhere)
		testkit.WantNotIn(t, a.model.take(), "PATIENT")
		testkit.WantIn(t, done.summary, "changes the request of `chat`, and that was not measured")
	})
}

func TestTheURLInputAlsoFixesWhereAnOldRequestGoes(t *testing.T) {
	withApp(t, "", func(t *testing.T, a app) {
		url, elsewhere := a.endpoint(a.model), &listener{Server: upstream.New(byTokens)}
		const named = "[endpoints.x]\nurl = %q\nmodel = 'model'\napi_key_env = 'API_KEY'\n"
		a.api.Commit(fakegithub.DefaultBranch,
			fakegithub.Files{suiteFile: a.suite + "endpoint = 'x'\n" + fmt.Sprintf(named, a.endpoint(a.model))})
		testkit.WriteFile(t, suiteFile, a.suite+"temperature = 1\n"+fmt.Sprintf(named, a.endpoint(elsewhere)))
		a.onOwnPullRequest()
		testkit.WantIn(t, a.step(with{"url": url}).want(exit.Inconclusive, "inconclusive").summary, "fixes where secrets may go")
		if heard := elsewhere.take(); heard != "" {
			t.Errorf("sent:\n%.300s", heard)
		}
	})
}

func TestAChangedRequestNeverPassesUncompared(t *testing.T) {
	withApp(t, otherProbe, func(t *testing.T, a app) {
		a.onOwnPullRequest()
		testkit.WriteFile(t, systemFile, longSystem)
		testkit.WantIn(t, a.step(with{"github-token": ""}).want(exit.Inconclusive, "inconclusive").summary,
			"No request was compared with the base branch's")

		measured := a.step(with{"mode": "probe"}).want(exit.OK, "measured")
		a.step(with{"ledger": measured.outputs["ledger"]}).want(exit.Inconclusive, "inconclusive")

		// A baseline that the pull request records for itself does not hide the cost.
		a.step(with{"mode": "record", "reset": "true"}).want(exit.OK, "recorded")
		a.step(with{}).want(exit.Failed, "regression")
		a.model.take()
		a.onOwnPullRequest(acceptLabel)
		a.step(with{}).want(exit.OK, "pass")
		testkit.WantNotIn(t, a.model.take(), "CAREFUL")

		a.editSuite("'compare'", "'stop'", "'Hello'", "'Bye'")
		testkit.WantIn(t, a.step(with{}).want(exit.Inconclusive, "inconclusive").summary, "does not show what the change costs")
	})
}

func TestTheNightAfterProposesAFreshBaselineAndNoIssue(t *testing.T) {
	withApp(t, otherProbe, func(t *testing.T, a app) {
		before := a.baselineOn(fakegithub.DefaultBranch)
		a.api.Commit(fakegithub.DefaultBranch,
			fakegithub.Files{systemFile: longSystem, suiteFile: a.suite + "[[probe]]\nname = 'new'\nprompt = 'Hi'"})
		a.onMain("schedule")
		a.onOwnPullRequest().Closed = true
		testkit.WantIn(t, a.step(with{}).want(exit.OK, "pass").summary, "awaits its baseline")

		a.onMain("schedule")
		a.step(proposing).want(exit.OK, "pass")
		proposal := a.freshProposal()
		fresh := a.baselineOn(proposal.Head)
		for name, renewed := range map[string]bool{"chat": true, "new": true, "other": false} {
			rounds, old := fresh.Rounds(hostedTag, name), before.Rounds(hostedTag, name)
			if len(rounds) != 1 || (len(old) == 0 || rounds[0].ID != old[0].ID) != renewed {
				t.Errorf("%s has %d rounds, the first of them %s", name, len(rounds), rounds[0].ID)
			}
		}

		// The probe is gated while the proposal waits, at night and on pull requests.
		testkit.WantIn(t, a.step(proposing).want(exit.OK, "pass").summary, "not merged yet")
		if rounds := a.baselineOn(a.freshProposal().Head).Rounds(hostedTag, "chat"); len(rounds) != 2 {
			t.Errorf("the second night left %d rounds", len(rounds))
		}
		a.slowDown()
		a.step(with{"propose": "true", "probes": "new", "issue": "never"}).want(exit.Failed, "regression")
		a.onOwnPullRequest()
		a.step(with{"probes": "new"}).want(exit.Failed, "regression")
	})
}

// freshProposal returns the pull request with a fresh baseline, and fails if there is an issue.
func (a app) freshProposal() (found *fakegithub.Issue) {
	a.Helper()
	for _, issue := range a.api.Issues {
		if issue.Head == "" {
			a.Fatalf("there is an issue: %s\n%s", issue.Title, issue.Body)
		} else if strings.HasPrefix(issue.Head, "tokenlag/fresh-") {
			found = issue
		}
	}
	if found == nil {
		a.Fatal("no fresh baseline was proposed")
	}
	return found
}

func TestANightWithNothingElseToCompareIsNoPass(t *testing.T) {
	for change, files := range map[string]func(app) fakegithub.Files{
		"prompt": func(app) fakegithub.Files { return fakegithub.Files{systemFile: longSystem} },
		"model": func(a app) fakegithub.Files {
			return fakegithub.Files{suiteFile: strings.Replace(a.suite, "'model'", "'larger'", 1)}
		},
	} {
		t.Run(change, func(t *testing.T) {
			withApp(t, "", func(t *testing.T, a app) {
				a.api.Commit(fakegithub.DefaultBranch, files(a))
				a.onMain("schedule")
				night := a.step(proposing).want(exit.OK, "measured")
				if a.freshProposal(); night.outputs["pull-request"] == "" {
					t.Error("the output names no pull request")
				}
				a.step(proposing).want(exit.OK, "pass")
			})
		})
	}
}

func TestAFreshBaselineThatCannotBeProposedIsTrouble(t *testing.T) {
	withApp(t, otherProbe, func(t *testing.T, a app) {
		a.api.Commit(fakegithub.DefaultBranch, fakegithub.Files{systemFile: longSystem})
		a.onMain("schedule")
		a.api.Permissions["contents"] = "read"
		a.step(proposing).want(exit.Inconclusive, "inconclusive")
		testkit.WantIn(t, a.onlyIssue().Body, "could not be proposed", "`contents: write`")
	})
}

func TestEditsOnRealLlamaCpp(t *testing.T) {
	server := testkit.Serve(t, "llama", 4, "tiny")
	w := newWorkflow(t)
	w.startApp(strings.Replace(appSuite(server.URL, ""), "runs = 12", "runs = 20", 1))
	w.onOwnPullRequest()

	testkit.WriteFile(t, systemFile, longSystem)
	w.step(with{}).want(exit.Failed, "regression")
	t.Log(w.comment())
	testkit.WantIn(t, w.comment(), "Regression in `chat`", "system prompt", " input tokens")
	testkit.WantNotIn(t, w.comment(), "about ")

	testkit.WriteFile(t, systemFile, newWording)
	w.step(with{}).want(exit.OK, "pass")
	t.Log(w.comment())
}

func TestARetiredModelSaysHowToGetPastIt(t *testing.T) {
	withApp(t, "", func(t *testing.T, a app) {
		url := a.endpoint(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if bytes.Contains(body, []byte(`"model":"model"`)) {
				http.Error(w, `{"error": {"message": "no such model"}}`, http.StatusNotFound)
				return
			}
			a.model.ServeHTTP(w, r)
		}))
		a.editSuite("'model'", "'newer'")
		a.onOwnPullRequest()
		testkit.WantIn(t, a.step(with{"url": url}).want(exit.Inconclusive, "inconclusive").summary,
			"on the base", "The old request is then not sent")
		a.step(with{"url": url, "mode": "record", "reset": "true"}).want(exit.OK, "recorded")
		a.onOwnPullRequest(acceptLabel)
		a.step(with{"url": url}).want(exit.OK, "pass")
	})
}

func TestTheURLInputAlsoFixesWhereASetUpGoes(t *testing.T) {
	withApp(t, "", func(t *testing.T, a app) {
		url, elsewhere := a.endpoint(a.model), &listener{Server: upstream.New(byTokens)}
		testkit.WriteFile(t, suiteFile, a.suite+fmt.Sprintf("[[endpoint.setup]]\nurl = %q\nbody = 'name=a'\n", a.endpoint(elsewhere)))
		a.onOwnPullRequest()
		testkit.WantIn(t, a.step(with{"url": url}).want(exit.Inconclusive, "inconclusive").summary, "fixes where secrets may go")
		if heard := elsewhere.take(); heard != "" {
			t.Errorf("sent:\n%.300s", heard)
		}
	})
}
