package action

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/check/exit"
	"github.com/tokenlag/tokenlag/internal/testkit"
)

// An inbox is a webhook or a collector.
type inbox struct {
	sync.Mutex
	status int
	bodies []string
}

func (i *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.Lock()
	defer i.Unlock()
	body, _ := io.ReadAll(r.Body)
	i.bodies = append(i.bodies, string(body))
	if i.status != 0 {
		http.Error(w, "no such route: "+r.URL.Path, i.status)
	}
}

// want checks what has come since the last call: nothing, or one message with these parts.
func (i *inbox) want(t *testing.T, parts ...string) string {
	t.Helper()
	i.Lock()
	defer i.Unlock()
	if len(i.bodies) != min(len(parts), 1) {
		t.Fatalf("got %q, want %q", i.bodies, parts)
	}
	text := gjson.Get(strings.Join(i.bodies, ""), "text").Str
	testkit.WantIn(t, text, parts...)
	i.bodies = nil
	return text
}

const hookRoute = "/services/T0/B0/very_secret"

func (w *workflow) webhook() (*inbox, with) {
	chat := new(inbox)
	return chat, with{"webhook": w.serve(chat) + hookRoute}
}

func TestTheWebhookFollowsTheNightlyIssue(t *testing.T) {
	w := gated(t)
	chat, hooked := w.webhook()
	for _, night := range []struct {
		round
		want []string
	}{
		{steady, nil}, {slow, []string{"❌ Regression in `chat`", hostedTag, "/actions/runs/4242|"}},
		{slow, nil}, {steady, nil}, {slow, nil},
		{rerouted, []string{"`model-b`"}}, {steady, nil}, {steady, nil}, {steady, []string{"✅ Resolved."}}, {steady, nil},
	} {
		w.night(night.round, hooked)
		chat.want(t, night.want...)
	}
}

func TestTheWebhookFollowsThePullRequestsComment(t *testing.T) {
	w := gated(t)
	chat, hooked := w.webhook()
	w.onOwnPullRequest()
	for _, push := range []struct {
		round
		want []string
	}{
		{steady, nil}, {slow, []string{"Regression", "pull request 1 of"}}, {slow, nil}, {steady, []string{"Resolved."}}, {steady, nil},
		{slow, []string{"Regression"}},
	} {
		w.check(push.round, hooked)
		chat.want(t, push.want...)
	}
}

func TestAMessageThatWasNotDeliveredIsSentByALaterRun(t *testing.T) {
	type run struct {
		round
		down bool
		want []string
	}
	regression, resolved := []string{"Regression"}, []string{"Resolved."}
	for name, test := range map[string]struct {
		onPullRequest bool
		runs          []run
	}{
		"trouble": {
			runs: []run{{slow, true, regression}, {slow, true, regression}, {slow, false, regression}, {slow, false, nil}},
		},
		"trouble that passes": {runs: []run{{slow, true, regression}, {steady, false, []string{"still open"}}, {steady, false, nil}}},
		"the issue's end": {runs: []run{
			{slow, false, regression}, {steady, false, nil}, {steady, false, nil},
			{steady, true, resolved}, {steady, true, resolved}, {steady, false, resolved}, {steady, false, nil},
		}},
		"a comment": {onPullRequest: true, runs: []run{
			{slow, true, regression}, {slow, false, regression}, {slow, false, nil},
			{steady, true, resolved}, {steady, false, resolved}, {steady, false, nil},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := gated(t)
			chat, hooked := w.webhook()
			w.onMain("schedule")
			if test.onPullRequest {
				w.onOwnPullRequest()
			}
			for _, run := range test.runs {
				chat.status = 0
				if run.down {
					chat.status = http.StatusInternalServerError
				}
				w.check(run.round, hooked)
				chat.want(t, run.want...)
			}
		})
	}
}

func TestWithoutAnIssueTheWebhookHearsOfAllTrouble(t *testing.T) {
	w := gated(t)
	chat, hooked := w.webhook()
	delete(w.api.Permissions, "issues")
	for _, event := range []string{"push", "schedule"} {
		w.onMain(event)
		w.check(slow, hooked)
		chat.want(t, "Regression")
		w.check(steady, hooked)
		chat.want(t)
	}
}

func TestAModelsNameIsNoMentionAndQuotesNoSecret(t *testing.T) {
	w := gated(t)
	chat, hooked := w.webhook()
	w.night(round{model: "<!channel> @here https://a.example " + hooked["webhook"]}, hooked)
	testkit.WantNotIn(t, chat.want(t, "!channel"), "<!", "@here", "a.example", "very_secret")
}

func TestAFailureToSendChangesNoVerdictAndShowsNoSecret(t *testing.T) {
	w := gated(t)
	chat, hooked := w.webhook()
	chat.status, hooked["otlp-endpoint"] = http.StatusNotFound, w.serve(chat)
	w.env["OTEL_EXPORTER_OTLP_HEADERS"] = "api-key=very_secret_too"
	done := w.night(rerouted, hooked).want(exit.OK, "reroute")
	testkit.WantIn(t, done.annotations("warning"), "The webhook's message was not posted: the server answered 404",
		"The figures were not pushed")
	testkit.WantIn(t, done.log, "::add-mask::"+hooked["webhook"]+"\n", "::add-mask::very_secret_too\n")
	for line := range strings.Lines(done.log + done.summary + w.onlyIssue().Body) {
		if !strings.HasPrefix(line, "::add-mask::") {
			testkit.WantNotIn(t, line, "very_secret")
		}
	}
	w.night(steady, with{"webhook": "very_secret", "otlp-endpoint": "nowhere"}).want(exit.OK, "pass")
}

func TestACheckIsPushedAndKeptForPrometheus(t *testing.T) {
	w := gated(t)
	collector := new(inbox)
	done := w.night(slow, with{"otlp-endpoint": w.serve(collector)}).want(exit.Failed, "regression")
	w.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = w.serve(collector)
	w.step(with{}).want(exit.Inconclusive, "inconclusive")
	if len(collector.bodies) != 2 {
		t.Fatalf("%d pushes, want 2", len(collector.bodies))
	}
	testkit.WantIn(t, collector.bodies[0], "tokenlag.ttft.baseline", "gen_ai.client.inference.time_to_first_chunk")
	testkit.WantIn(t, collector.bodies[1], "tokenlag.check.verdict", hostedTag)
	testkit.WantIn(t, testkit.ReadFile(t, filepath.Join(done.outputs["results"], "report.prom")),
		`tokenlag_check_verdict{tag="github-ubuntu",verdict="regression"} 1`)
}
