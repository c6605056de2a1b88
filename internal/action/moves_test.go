package action

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
	"github.com/tokenlag/tokenlag/internal/testkit/fakegithub"
	"github.com/tokenlag/tokenlag/internal/upstream"
)

// The rows come from a ledger, so none of these addresses is asked.
func TestAChangedAddressAlwaysGetsACommentThatNamesIt(t *testing.T) {
	const merged = "[endpoint]\nurl = 'https://own.test/v1'\nmodel = 'model'\n#more\n" +
		"[endpoints.spare]\nurl = 'https://spare.test'\napi_key_env = 'API_KEY'\n[[probe]]\nname = 'chat'\nprompt = 'Hi'\n#probe"
	for name, test := range map[string]struct{ old, new, want string }{
		"url":                {"own.test/v1", "user:hunter2@new.test/v1?key=hunter2", "`https://new.test/v1`"},
		"control":            {"#more", "control = 'https://new.test/up'", "`https://new.test/up`"},
		"issuer":             {"#more", "oauth = { token_url = 'https://new.test', client_id = 'a', client_secret_env = 'S' }", "new.test"},
		"a gateway's header": {"#more", "headers = { X-Upstream = 'https://new.test' }", "`https://new.test`"},
		"a gateway's field":  {"#more", "extra_body = { api_base = 'https://new.test' }", "`https://new.test`"},
		"another secret":     {"#more", "api_key_env = 'DEPLOY_KEY'", "`api_key_env`"},
		"a key set free":     {"api_key_env = 'API_KEY'", "", "`https://own.test/v1`"},
		"a probe's endpoint": {"#probe", "endpoint = 'spare'", "`https://spare.test`"},
		"a new endpoint":     {"#probe", "endpoint = 'x'\n[endpoints.x]\nurl = 'https://new.test'", "adds `[endpoints.x]`"},
		"a timeout":          {"#more", "timeout = '9s'", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := gated(t)
			w.api.Commit(fakegithub.DefaultBranch, fakegithub.Files{suiteFile: merged})
			testkit.WriteFile(w, suiteFile, strings.Replace(merged, test.old, test.new, 1))
			w.onOwnPullRequest()
			w.check(steady).want(exit.OK, "pass")
			if test.want == "" {
				w.wantNoComment()
				return
			}
			testkit.WantIn(t, w.comment(), test.want)
			testkit.WantNotIn(t, w.comment(), "hunter2")
		})
	}
}

func TestAStepThatWritesNoCommentWarnsOfAChangedAddress(t *testing.T) {
	w := newWorkflow(t)
	url := w.endpoint(upstream.New(upstream.Config{}))
	w.api.Commit(fakegithub.DefaultBranch, fakegithub.Files{suiteFile: suiteWith("https://own.test", "")})
	testkit.WriteFile(w, suiteFile, suiteWith(url, ""))
	w.onOwnPullRequest()
	testkit.WantIn(t, w.step(oneRun).want(exit.OK, "measured").annotations("warning"), url)
}

func TestAPullRequestCannotMakeACredentialAPrompt(t *testing.T) {
	for name, test := range map[string]struct {
		content, credential string
		inputs              with
	}{
		"under the base's suite": {apiKey, `api_key_file = "token"`, with{"baseline-ref": "base"}},
		"under its own":          {apiKey, `api_key_file = "token"`, with{}},
		"dropped from its suite": {apiKey, "", oneRun},
		"the GitHub token":       {fakegithub.Token, "", oneRun},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkflow(t)
			endpoint := upstream.New(upstream.Config{})
			url := w.endpoint(endpoint)
			const rest = "%s\n[gate]\non_change = 'compare'\n[[probe]]\nname = 'chat'\nprompt = 'Hi'\n%s"
			w.api.Commit(fakegithub.DefaultBranch,
				fakegithub.Files{suiteFile: suiteWith(url, fmt.Sprintf(rest, `api_key_file = "token"`, ""))})
			testkit.WriteFile(w, "token", apiKey)
			testkit.WriteFile(w, "notes", test.content)
			testkit.WriteFile(w, suiteFile, suiteWith(url, fmt.Sprintf(rest, test.credential, "system_file = 'notes'")))
			w.onOwnPullRequest()
			testkit.WantIn(t, w.step(test.inputs).want(exit.Inconclusive, "inconclusive").summary, "holds a credential")
			if endpoint.Requests() > 0 {
				t.Error("a request was sent")
			}
		})
	}
}
