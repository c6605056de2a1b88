package action

import (
	"testing"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

func TestReleaseSummaryIsAChecklist(t *testing.T) {
	w := gated(t)
	w.on("push", "refs/tags/v2.0.0", object{})
	passed := w.check(steady, with{"url": "http://user:hunter2@127.0.0.1/v1?key=abc"}).want(exit.OK, "pass")
	testkit.WantIn(t, passed.summary, "Release checklist", "`http://127.0.0.1/v1`", w.env["GITHUB_SHA"], "`v2.0.0`",
		"| `chat` | pass | `model-a` | `model-a` | 97 days", "its first round is 99 days old")
	testkit.WantNotIn(t, passed.summary, "hunter2", "key=abc")
	testkit.WantIn(t, testkit.ReadFile(w, passed.outputs["junit"]), `<testcase name="chat"`, `failures="0"`)
}

func TestARerouteFailsOnlyBeforeARelease(t *testing.T) {
	for _, test := range []struct {
		event, ref, input string
		want              exit.Code
	}{
		{"push", "refs/tags/v2.0.0", "", exit.Rerouted},
		{"workflow_dispatch", "refs/heads/main", "", exit.Rerouted},
		{"workflow_dispatch", "refs/heads/main", "warn", exit.OK},
		{"push", "refs/heads/main", "", exit.OK},
	} {
		t.Run(test.event+test.ref+test.input, func(t *testing.T) {
			w := gated(t)
			w.on(test.event, test.ref, object{})
			done := w.check(rerouted, with{"on-reroute": test.input}).want(test.want, "reroute")
			if test.want == exit.Rerouted {
				testkit.WantIn(t, testkit.ReadFile(w, done.outputs["junit"]), "<failure")
			}
		})
	}
}
