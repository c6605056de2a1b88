package action

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

var oneRun = with{"mode": "probe", "runs": "1"}

func suiteWith(url, credential string) string {
	return fmt.Sprintf("[endpoint]\nurl = %q\nmodel = \"model\"\n%s\n", url, credential)
}

func TestAPullRequestCannotSendAFileOfTheRunnerAsAKey(t *testing.T) {
	const inCheckout, onRunner, link = `api_key_file = "token"`, `api_key_file = "OUTSIDE"`, `api_key_file = "link"`
	for name, test := range map[string]struct {
		event, merged, own string
		moves              bool
		refusal            string
	}{
		"a file that a step wrote":        {event: "pull_request", own: inCheckout, moves: true},
		"a file of the runner, as merged": {event: "pull_request", merged: onRunner, own: onRunner + "\ntimeout = \"9s\""},
		"a file of the runner, added":     {event: "pull_request", own: onRunner, refusal: "copy the file into the checkout"},
		"a file of the runner, redirected": {
			event: "pull_request", merged: onRunner, own: onRunner, moves: true, refusal: "is not as the base branch has it",
		},
		"a certificate of the runner": {
			event: "pull_request", own: `client_cert = "OUTSIDE"`, refusal: "is not as the base branch has it",
		},
		"a file in .git": {
			event: "pull_request", own: `api_key_file = ".git/token"`, refusal: "is not as the base branch has it",
		},
		"a link":                          {event: "pull_request", merged: link, own: link, refusal: "through a link"},
		"a link under the base's suite":   {event: "pull_request_target", merged: link, refusal: "through a link"},
		"the base's file is the runner's": {event: "pull_request_target", merged: inCheckout},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkflow(t)
			outside := filepath.Join(t.TempDir(), "token")
			for _, path := range []string{outside, "token", ".git/token"} {
				testkit.WriteFile(w, path, apiKey+"\n")
			}
			testkit.Must(t, os.Symlink(outside, "link"))
			endpoint := upstream.New(upstream.Config{Key: apiKey})
			url := w.endpoint(endpoint)
			w.api.Commit(fakegithub.DefaultBranch,
				fakegithub.Files{suiteFile: suiteWith(url, strings.Replace(test.merged, "OUTSIDE", outside, 1))})
			if test.moves {
				url = w.endpoint(endpoint)
			}
			testkit.WriteFile(w, suiteFile, suiteWith(url, strings.Replace(test.own, "OUTSIDE", outside, 1)))
			w.onPullRequest(test.event, fakegithub.Repository)
			done := w.step(oneRun)
			if test.refusal == "" {
				testkit.WantIn(t, done.want(exit.OK, "measured").log, "::add-mask::"+apiKey)
			} else if testkit.WantIn(t, done.want(exit.Inconclusive, "inconclusive").summary, test.refusal); endpoint.Requests() > 0 {
				t.Error("a request was sent")
			}
		})
	}
}

func TestOAuthInAStep(t *testing.T) {
	w := newWorkflow(t)
	issued := 0
	issuer := w.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		issued++
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q}`, apiKey)
	}))
	url := w.endpoint(upstream.New(upstream.Config{Key: apiKey}))
	testkit.WriteFile(w, suiteFile,
		suiteWith(url, fmt.Sprintf(`oauth = { token_url = %q, client_id = "gate", client_secret_env = "SECRET" }`, issuer)))
	testkit.WantIn(t, w.step(oneRun).want(exit.Inconclusive, "inconclusive").summary, "`SECRET: ${{ secrets.SECRET }}`")
	w.onPullRequest("pull_request", "visitor/app")
	w.step(oneRun).want(exit.OK, "skipped")

	w.env["SECRET"], w.env["API_KEY"] = otherKey, "meant-for-something-else"
	w.onOwnPullRequest()
	testkit.WantIn(t, w.step(with{"url": url}).want(exit.Inconclusive, "inconclusive").summary, "fixes where secrets may go")
	if issued > 0 {
		t.Error("the secret went to an issuer that the pull request chose")
	}
	testkit.WantIn(t, w.step(oneRun).want(exit.OK, "measured").log, "::add-mask::"+otherKey, "::add-mask::"+apiKey)
}
